import { useMutation, useQuery } from "@tanstack/react-query";
import type { Money, Total } from "evolink-sdk";
import type { Job } from "evolink-sdk/jobs";
import { type ReactNode, useState } from "react";
import type { Overview, Review } from "../server/owner.js";
import { call, queries } from "./api.js";
import { atTime } from "./words.js";

const inDollars = (money: Money | null) => (money ? `$${Number(money.usd).toFixed(3)}` : "unknown");

export function OwnerPage(): ReactNode {
  const { data, error } = useQuery({
    queryKey: ["overview"],
    queryFn: () => call<Overview>("owner/overview"),
    refetchInterval: 10_000,
  });
  if (!data) return <p className="banner">{error?.message ?? "Adding it all up…"}</p>;
  const { spend, reviews, alerts } = data;
  return (
    <main className="owner">
      {Object.entries(spend).map(([by, totals]) => (
        <Spend key={by} by={by} totals={totals} />
      ))}
      <Search />
      <section className="panel wide" aria-label="Needs review">
        <h2>Needs review</h2>
        {reviews.length === 0 && <p className="quiet">No job needs you.</p>}
        {reviews.map((review) => (
          <InReview key={review.job.id} {...review} />
        ))}
      </section>
      <section className="panel wide" aria-label="Alerts">
        <h2>Alerts</h2>
        {alerts.length === 0 && <p className="quiet">There have been none.</p>}
        {alerts.map(({ id, code, message, created_at }) => (
          <p key={id}>
            <strong>{code}</strong> <span className="quiet">{atTime(created_at)}</span>
            <br />
            {message}
          </p>
        ))}
      </section>
    </main>
  );
}

function Spend({ by, totals }: { by: string; totals: Total[] }): ReactNode {
  return (
    <section className="panel" aria-label={`Spend by ${by}`}>
      <h2>
        Spend by {by} <span className="quiet">in 30 days</span>
      </h2>
      <table>
        <thead>
          <tr>
            <th>{by}</th>
            <th>tasks</th>
            <th>cost</th>
          </tr>
        </thead>
        <tbody>
          {totals.map(({ group, count, cost }) => (
            <tr key={JSON.stringify(group)}>
              <td>{Object.values(group)[0] ?? "(deleted)"}</td>
              <td>{count}</td>
              <td>{inDollars(cost)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Search(): ReactNode {
  const [id, setId] = useState("");
  const { data, error } = useQuery({
    queryKey: ["find", id],
    queryFn: () => call<Job[]>(`owner/find?${new URLSearchParams({ id })}`),
    enabled: id.trim() !== "",
    retry: false,
  });
  return (
    <section className="panel wide" aria-label="Search">
      <label className="field">
        <h2>Find a job by any id</h2>
        <input
          type="search"
          placeholder="A job's, the browser's, an order's or a task's"
          onChange={({ target }) => setId(target.value)}
        />
      </label>
      <p className="problem" role="alert">
        {error?.message ?? (data?.length === 0 ? "No job has that id." : "")}
      </p>
      {data?.map((job) => (
        <Summary key={job.id} job={job} />
      ))}
    </section>
  );
}

function Summary({ job }: { job: Job }): ReactNode {
  const { id, metadata, state, cost, input, error, created_at } = job;
  const tasks = Object.values(job.steps ?? { job }).flatMap(({ task_id }) => task_id ?? []);
  return (
    <p>
      <strong>
        {metadata.user}'s {metadata.offer}
      </strong>{" "}
      of {atTime(created_at * 1000)} is {state.replace("_", " ")}. Its cost is {inDollars(cost)}.{" "}
      {input.prompt ? <q>{String(input.prompt)}</q> : null} {error?.message}
      <br />
      <span className="quiet">{[id, ...tasks].join(" · ")}</span>
    </p>
  );
}

/** A task is never taken for a job's own unless a person has looked at it. */
function InReview({ job, candidates }: Review): ReactNode {
  const { mutate, error } = useMutation({
    mutationFn: (task?: string) =>
      call("owner/review", { job: job.id, order: job.error?.client_request_id, task }),
    onSuccess: () => queries.invalidateQueries({ queryKey: ["overview"] }),
  });
  return (
    <article className="form">
      <Summary job={job} />
      {candidates.map(({ id, status, created_at, results }) => (
        <p key={id} className="row candidate">
          {id}{" "}
          <span className="quiet">
            {created_at ? `${status}, from ${atTime(created_at * 1000)}` : "cannot be read"}
          </span>
          {results?.[0] && (
            <a href={results[0].url} target="_blank" rel="noreferrer">
              Look at it
            </a>
          )}
          <button type="button" onClick={() => mutate(id)}>
            This is its task
          </button>
        </p>
      ))}
      <p className="row">
        <button
          type="button"
          className="danger"
          onClick={() =>
            confirm("End this job for good, and refund its user?") && mutate(undefined)
          }
        >
          Give up and refund
        </button>
        <span className="problem" role="alert">
          {error?.message}
        </span>
      </p>
    </article>
  );
}
