import { type ReactNode, useEffect } from "react";
import { inCredits, type Job, linkTo, OFFERS } from "./api.js";
import type { Draft } from "./order-form.js";
import { useJob } from "./use-job.js";

interface Props {
  job: Job;
  /** The balance may have changed. */
  onChange: () => void;
  onEdit: (draft: Draft) => void;
}

export function Card({ job: first, onChange, onEdit }: Props): ReactNode {
  const job = useJob(first);
  const { offer, state, input, price, results } = job;
  useEffect(() => {
    if (state !== "completed") onChange();
  }, [state, onChange]);
  const prompt = String(input.prompt ?? OFFERS[offer].title);
  const [result] = results;
  const hasFailed = state === "failed" || state === "cancelled";
  return (
    <article className="card" data-state={state}>
      <div className="frame" aria-live="polite">
        {hasFailed ? <Failure job={job} /> : <Media job={job} prompt={prompt} />}
      </div>
      <p className="prompt">{prompt}</p>
      <footer>
        <span className="quiet">
          {hasFailed ? "No charge" : price !== null && inCredits(price)}
        </span>
        {result?.kind === "image" && (
          <button
            type="button"
            onClick={() =>
              onEdit({
                offer: "video",
                input: { image_start: result.file_id },
                preview: linkTo(result.url),
              })
            }
          >
            Animate this picture
          </button>
        )}
        {result && (
          <a href={linkTo(result.url)} download>
            Save
          </a>
        )}
        {hasFailed && (
          <button type="button" onClick={() => onEdit({ offer, input })}>
            Edit and try again
          </button>
        )}
      </footer>
    </article>
  );
}

function Media({
  job: { state, progress, results },
  prompt,
}: {
  job: Job;
  prompt: string;
}): ReactNode {
  const [result] = results;
  if (state !== "completed")
    return (
      <label className="status">
        {state === "queued" ? "Waiting for its turn…" : "Making it…"}
        <progress max={100} value={progress || undefined} />
      </label>
    );
  if (!result) return <p className="status">It ended with no file. Try another prompt.</p>;
  const src = linkTo(result.url);
  if (result.kind === "image") return <img src={src} alt={prompt} loading="lazy" />;
  if (result.kind === "video")
    return <video src={src} aria-label={prompt} controls loop muted playsInline />;
  // biome-ignore lint/a11y/useMediaCaption: the spoken text stands right below
  return <audio src={src} aria-label={prompt} controls />;
}

function Failure({ job: { error, price } }: { job: Job }): ReactNode {
  const refund = price === null ? "" : `${inCredits(price)} returned to your balance.`;
  return (
    <p className="status">
      {error?.message ?? "It was cancelled."}
      <strong className="refund">
        {error?.code === "out_of_credits" ? "Top up, and try again." : refund}
      </strong>
    </p>
  );
}
