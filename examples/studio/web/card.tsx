import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { api, type Job, refresh } from "./api.js";
import type { Draft } from "./buy.js";
import { FilmPlayer, FilmProgress } from "./film-card.js";
import { useJob } from "./use-job.js";
import { fileNameOf, inCredits, titleOf } from "./words.js";

interface Props {
  job: Job;
  /** It has just been bought here, so it is brought into view. */
  isNew: boolean;
  onEdit: (draft: Draft) => void;
  onStarted: (job: Job) => void;
}

export function Card({ job: listed, isNew, onEdit, onStarted }: Props): ReactNode {
  const job = useJob(listed);
  const { offer, state, input, price, steps } = job;
  const [result] = steps ? [] : job.results;
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isNew) card.current?.scrollIntoView({ block: "nearest" });
  }, [isNew]);
  const hasFailed = state === "failed" || state === "cancelled";
  return (
    <article ref={card} className="card" data-state={state} data-offer={offer}>
      {steps && state === "completed" ? (
        <FilmPlayer job={job} onStarted={onStarted} />
      ) : (
        <div className="frame" aria-live="polite">
          {hasFailed ? <Failure job={job} /> : <Media job={job} />}
        </div>
      )}
      <p className="prompt">{titleOf(job)}</p>
      <footer>
        <span className="quiet">
          {hasFailed ? "No charge" : price !== null && inCredits(price)}
        </span>
        {result?.kind === "image" && (
          <button
            type="button"
            className="small"
            onClick={() =>
              onEdit({
                offer: "video",
                input: { image_start: result.file_id },
                preview: result.url,
              })
            }
          >
            Animate
          </button>
        )}
        {result && (
          <a href={result.url} download={fileNameOf(titleOf(job))}>
            Save
          </a>
        )}
        {hasFailed && (
          <button type="button" className="small" onClick={() => onEdit({ offer, input })}>
            Edit and try again
          </button>
        )}
        {(hasFailed || state === "completed") && <Remove id={job.id} />}
      </footer>
    </article>
  );
}

function Media({ job }: { job: Job }): ReactNode {
  const { state, progress, results, steps } = job;
  if (steps) return <FilmProgress job={job} />;
  if (state !== "completed")
    return (
      <label className="status">
        {state === "queued" ? "Waiting for its turn…" : "Making it…"}
        <progress max={100} value={progress || undefined} />
      </label>
    );
  const [{ kind, url } = {}] = results;
  const title = titleOf(job);
  if (kind === "image") return <img src={url} alt={title} loading="lazy" />;
  if (kind === "video")
    return <video src={url} aria-label={title} controls loop muted playsInline />;
  // biome-ignore lint/a11y/useMediaCaption: the spoken text stands right below
  return <audio src={url} aria-label={title} controls />;
}

function Failure({ job: { error, price } }: { job: Job }): ReactNode {
  const wasCharged = price && error?.code !== "out_of_credits" && error?.code !== "limit_reached";
  return (
    <p className="status">
      {error?.message ?? "It was cancelled."}
      {wasCharged ? (
        <strong className="refund">{inCredits(price)} returned to your balance.</strong>
      ) : null}
    </p>
  );
}

function Remove({ id }: { id: string }): ReactNode {
  const [isAsking, setAsking] = useState(false);
  const { mutate, error } = useMutation({ mutationFn: () => api.delete(id), onSuccess: refresh });
  return (
    <>
      <button
        type="button"
        className="plain"
        aria-expanded={isAsking}
        onClick={() => setAsking(!isAsking)}
      >
        Remove
      </button>
      {isAsking && (
        <div className="question" role="alert">
          <p>{error?.message ?? "Delete it for good? What it cost is not returned."}</p>
          <button type="button" className="danger" onClick={() => mutate()}>
            Delete
          </button>
          <button type="button" onClick={() => setAsking(false)}>
            Keep it
          </button>
        </div>
      )}
    </>
  );
}
