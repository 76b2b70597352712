import { useMutation } from "@tanstack/react-query";
import { createContext, type ReactNode, useContext } from "react";
import { type Account, call, type Offer, refresh } from "./api.js";
import { inCredits, OFFERS } from "./words.js";

export const AccountContext = createContext(undefined as unknown as Account);

export function useAccountAction(action: "sign-in" | "sign-out" | "top-up") {
  return useMutation({
    mutationFn: (body: object) => call(`account/${action}`, body),
    onSettled: refresh,
  });
}

export function SignIn(): ReactNode {
  const { mutate, error } = useAccountAction("sign-in");
  return (
    <main className="sign-in">
      <form className="panel" action={(form) => mutate({ name: form.get("name") })}>
        <h1>Studio</h1>
        <p className="quiet">
          Pictures, video, speech and films, with the price shown before you buy.
        </p>
        <label className="field">
          Your name
          <input name="name" required maxLength={40} autoComplete="username" />
        </label>
        <p className="problem" role="alert">
          {error?.message}
        </p>
        <button className="primary" type="submit">
          Sign in
        </button>
        <p className="quiet">
          This is a demonstration: any name will do, and it comes with free credits. The name
          “owner” also opens the owner's page.
        </p>
      </form>
    </main>
  );
}

export function Header({ children }: { children: ReactNode }): ReactNode {
  const { user, credits } = useContext(AccountContext);
  const [topUp, signOut] = [useAccountAction("top-up"), useAccountAction("sign-out")];
  return (
    <header>
      <h1>Studio</h1>
      {children}
      <output className="balance" aria-label="Balance">
        {inCredits(credits)}
      </output>
      <button type="button" onClick={() => topUp.mutate({})}>
        Top up
      </button>
      <span className="user">
        <output aria-label="Signed in as">{user}</output>
        <button type="button" className="plain" onClick={() => signOut.mutate({})}>
          Sign out
        </button>
      </span>
    </header>
  );
}

export function Activity(): ReactNode {
  const { charges, today } = useContext(AccountContext);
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
      <p className="quiet">
        Today's limit is {inCredits(today.limit)}, with {today.left.toLocaleString("en")} left.
      </p>
    </section>
  );
}
