import { type ReactNode, useMemo, useState } from "react";
import type { Film } from "../server/film.js";
import type { Job } from "./api.js";
import { BuyButton, type Draft, usePurchase } from "./buy.js";
import { fileNameOf } from "./words.js";

const STATES = {
  waiting: "waits",
  queued: "waits",
  running: "is being made…",
  completed: "is ready",
  failed: "has failed",
  cancelled: "was cancelled",
  skipped: "was skipped",
};

export function FilmProgress({ job: { steps } }: { job: Job }): ReactNode {
  const labelOf = (name: string) =>
    name.replace(/(\w+) (\d)/, (_, part, index) => `Shot ${Number(index) + 1}: the ${part}`);
  return (
    <ul className="steps" aria-label="Steps">
      {Object.entries(steps ?? {}).map(([name, { state }]) => (
        <li key={name} data-state={state}>
          {name === "character" ? "The character" : labelOf(name)} {STATES[state]}
        </li>
      ))}
    </ul>
  );
}

/** Plays the shots in order. A shot that is redone gives a new film, which takes over all the other steps. */
export function FilmPlayer({
  job,
  onStarted,
}: {
  job: Job;
  onStarted: (job: Job) => void;
}): ReactNode {
  const { id, input, steps } = job;
  const { shots } = input as Film;
  const [{ shot, isPlaying }, show] = useState({ shot: 0, isPlaying: false });
  const urlOf = (step: string) => steps?.[`${step} ${shot}`]?.results[0]?.url;
  const redo = useMemo(
    (): Draft => ({ offer: "film", input, reuse: id, redo: [`still ${shot}`] }),
    [id, input, shot],
  );
  const purchase = usePurchase(redo, onStarted);
  return (
    <div className="film">
      <div className="frame">
        <video
          src={urlOf("clip")}
          poster={urlOf("still")}
          aria-label={shots[shot]}
          autoPlay={isPlaying}
          onEnded={() =>
            show({ shot: (shot + 1) % shots.length, isPlaying: shot + 1 < shots.length })
          }
          controls
          muted
          playsInline
        />
      </div>
      <div className="form">
        <ol className="shots">
          {shots.map((words, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: a shot is known by its place
            <li key={index}>
              <button
                type="button"
                aria-current={index === shot}
                onClick={() => show({ shot: index, isPlaying: false })}
              >
                {index + 1}. {words}
              </button>
            </li>
          ))}
        </ol>
        <a href={urlOf("clip")} download={fileNameOf(`${shot + 1} ${shots[shot]}`)}>
          Save this shot
        </a>
        <p className="problem">{purchase.problems[0]?.message}</p>
        <BuyButton label="Redo this shot" purchase={purchase} />
      </div>
    </div>
  );
}
