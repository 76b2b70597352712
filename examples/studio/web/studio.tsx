import { useInfiniteQuery } from "@tanstack/react-query";
import { type ReactNode, useContext, useState } from "react";
import { AccountContext, Activity } from "./account.js";
import { api, type Job, type Offer, REFRESH_MS } from "./api.js";
import type { Draft } from "./buy.js";
import { Card } from "./card.js";
import { FilmForm } from "./film-form.js";
import { OrderForm } from "./order-form.js";
import { OFFERS } from "./words.js";

export function Studio(): ReactNode {
  const { user, isLive } = useContext(AccountContext);
  const [offer, setOffer] = useState<Offer>("picture");
  const [drafts, setDrafts] = useState(
    () => new Map(Object.keys(OFFERS).map((name) => [name, { offer: name, input: {} } as Draft])),
  );
  const [started, setStarted] = useState<Job>();
  const gallery = useInfiniteQuery({
    queryKey: ["jobs", user],
    queryFn: ({ pageParam }) => api.list({ cursor: pageParam }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next_cursor,
    refetchInterval: REFRESH_MS,
  });

  const jobs = gallery.data?.pages.flatMap((page) => page.jobs);
  const change = (draft: Draft) => setDrafts(new Map(drafts).set(draft.offer, draft));
  const edit = (draft: Draft) => {
    change(draft);
    setOffer(draft.offer);
    document.getElementById("order")?.focus();
  };
  const Form = offer === "film" ? FilmForm : OrderForm;

  return (
    <main className="studio">
      <div className="side">
        <section id="order" className="panel" tabIndex={-1} aria-label="Make something">
          <fieldset className="tabs" aria-label="What to make">
            {(Object.keys(OFFERS) as Offer[]).map((name) => (
              <label key={name}>
                <input
                  type="radio"
                  name="offer"
                  checked={name === offer}
                  onChange={() => setOffer(name)}
                />
                {OFFERS[name].title}
              </label>
            ))}
          </fieldset>
          <Form
            key={offer}
            draft={drafts.get(offer) as Draft}
            onChange={change}
            onStarted={setStarted}
          />
          {!isLive && (
            <p className="quiet">
              Results come from the sandbox, and cost nothing. Put the word “fail” in a prompt to
              see a refund.
            </p>
          )}
        </section>
        <Activity />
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
              onClick={() => edit({ offer: "picture", input: { prompt: OFFERS.picture.example } })}
            >
              Try an example
            </button>
          </div>
        )}
        <div className="gallery">
          {jobs?.map((job) => (
            <Card
              key={job.id}
              job={job}
              isNew={job.id === started?.id}
              onEdit={edit}
              onStarted={setStarted}
            />
          ))}
        </div>
        {gallery.hasNextPage && (
          <button type="button" onClick={() => gallery.fetchNextPage()}>
            Show older
          </button>
        )}
      </section>
    </main>
  );
}
