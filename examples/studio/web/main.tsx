import { type ReactNode, useCallback, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { type Account, callAccount } from "./api.js";
import { Studio } from "./studio.js";

const REFRESH_MS = 5000;

function App(): ReactNode {
  const [account, setAccount] = useState<Account | null>();
  const [isOffline, setOffline] = useState(false);
  const refresh = useCallback(() => {
    callAccount().then(
      (found) => {
        setAccount(found);
        setOffline(false);
      },
      () => setOffline(true),
    );
  }, []);
  // Another tab may spend, and a refund may come while nobody watches its job.
  useEffect(() => {
    refresh();
    const timer = setInterval(refresh, REFRESH_MS);
    return () => clearInterval(timer);
  }, [refresh]);

  return (
    <>
      {isOffline && (
        <p className="banner" role="alert">
          The server is not answering. Your jobs are safe, and this page will catch up by itself.
        </p>
      )}
      {account === null && <SignIn onSignIn={setAccount} />}
      {account && <Studio key={account.user} account={account} refresh={refresh} />}
    </>
  );
}

function SignIn({ onSignIn }: { onSignIn: (account: Account | null) => void }): ReactNode {
  const [problem, setProblem] = useState("");
  const signIn = (form: FormData) =>
    callAccount("sign-in", String(form.get("name"))).then(onSignIn, (error) =>
      setProblem(error.message),
    );
  return (
    <main className="sign-in">
      <form className="panel" action={signIn}>
        <h1>Studio</h1>
        <p className="quiet">Pictures, video and speech, with the price shown before you buy.</p>
        <label className="field">
          Your name
          <input name="name" required maxLength={40} autoComplete="username" />
        </label>
        {problem && (
          <p className="problem" role="alert">
            {problem}
          </p>
        )}
        <button className="primary" type="submit">
          Sign in
        </button>
        <p className="quiet">
          This is a demonstration: any name will do, and it comes with free credits.
        </p>
      </form>
    </main>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
