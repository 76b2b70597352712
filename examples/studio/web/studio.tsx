import { type ReactNode, useCallback, useEffect, useState } from "react";
import { type Account, api, callAccount, inCredits, type Job, OFFERS, type Offer } from "./api.js";
import { Card } from "./card.js";
import { type Draft, OrderForm } from "./order-form.js";

export function Studio({ account, refresh }: { account: Account; refresh: () => void }): ReactNode {
  const [draft, setDraft] = useState<Draft>({ offer: "picture", input: {} });
  const [jobs, setJobs] = useState<Job[]>();
  const [cursor, setCursor] = useState<string | null>(null);
  const [hasFailed, setFailed] = useState(false);
  const [isLive, setLive] = useState(true);

  const load = useCallback(async (from: string | null) => {
    const page = await api.list({ cursor: from }).catch(() => undefined);
    setFailed(!page);
    if (!page) return;
    setJobs((shown = []) => withoutRepeats([...shown, ...page.jobs]));
    setCursor(page.next_cursor);
  }, []);
  useEffect(() => {
    load(null);
    fetch("/api/mode").then(
      async (response) => setLive((await response.json()).isLive),
      console.error,
    );
  }, [load]);

  const change = (action: "top-up" | "sign-out") => callAccount(action).then(refresh, refresh);
  const onStarted = (job: Job) => setJobs((shown = []) => withoutRepeats([job, ...shown]));
  const edit = (next: Draft) => {
    setDraft(next);
    document.getElementById("order")?.focus();
  };

  return (
    <>
      <header>
        <h1>Studio</h1>
        <output className="balance" aria-label="Balance">
          {inCredits(account.credits)}
        </output>
        <button type="button" onClick={() => change("top-up")}>
          Top up
        </button>
        <button
          type="button"
          className="plain"
          title={account.user}
          onClick={() => change("sign-out")}
        >
          Sign out
        </button>
      </header>
      <main className="studio">
        <div className="side">
          <section id="order" className="panel" tabIndex={-1} aria-label="Make something">
            <fieldset className="tabs" aria-label="What to make">
              {(Object.keys(OFFERS) as Offer[]).map((offer) => (
                <label key={offer}>
                  <input
                    type="radio"
                    name="offer"
                    checked={offer === draft.offer}
                    onChange={() => setDraft({ offer, input: {} })}
                  />
                  {OFFERS[offer].title}
                </label>
              ))}
            </fieldset>
            <OrderForm
              key={draft.offer}
              draft={draft}
              credits={account.credits}
              onChange={setDraft}
              onStarted={onStarted}
              onTopUp={() => change("top-up")}
            />
            {!isLive && (
              <p className="quiet">
                Results come from a simulator, and cost nothing. Put the word “fail” in a prompt to
                see a refund.
              </p>
            )}
          </section>
          <Activity charges={account.charges} />
        </div>
        <section aria-label="Gallery">
          {jobs?.length === 0 && (
            <div className="empty">
              <h2>Nothing here yet</h2>
              <p className="quiet">
                Describe a picture and press Make. You can close this tab while it is made.
              </p>
              <button
                type="button"
                onClick={() =>
                  edit({ offer: "picture", input: { prompt: OFFERS.picture.example } })
                }
              >
                Try an example
              </button>
            </div>
          )}
          <div className="gallery">
            {jobs?.map((job) => (
              <Card key={job.id} job={job} onChange={refresh} onEdit={edit} />
            ))}
          </div>
          {hasFailed && (
            <p className="problem" role="alert">
              The gallery could not be loaded.
            </p>
          )}
          {(cursor || hasFailed) && (
            <button type="button" onClick={() => load(cursor)}>
              {hasFailed ? "Load it again" : "Show older"}
            </button>
          )}
        </section>
      </main>
    </>
  );
}

function Activity({ charges }: Pick<Account, "charges">): ReactNode {
  if (charges.length === 0) return null;
  return (
    <section className="panel activity" aria-label="Activity">
      <h2>Activity</h2>
      <ul>
        {charges.map(({ job, offer, amount, refunded }) => (
          <li key={job}>
            {OFFERS[offer as Offer]?.title}
            <span className={refunded ? "refund" : "quiet"}>
              {refunded ? `${inCredits(amount)} refunded` : `−${inCredits(amount)}`}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** A repeated click gives the same job again. */
function withoutRepeats(jobs: Job[]): Job[] {
  return [...new Map(jobs.map((job) => [job.id, job])).values()];
}
