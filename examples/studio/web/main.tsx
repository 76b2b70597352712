import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { createRoot } from "react-dom/client";
import { AccountContext, Header, SignIn } from "./account.js";
import { type Account, call, queries, REFRESH_MS } from "./api.js";
import { OwnerPage } from "./owner.js";
import { Studio } from "./studio.js";

function App(): ReactNode {
  const { data: account, isError } = useQuery({
    queryKey: ["account"],
    queryFn: () => call<Account | null>("account"),
    refetchInterval: REFRESH_MS,
    retry: false,
  });
  return (
    <>
      {isError && (
        <p className="banner" role="alert">
          The server is not answering. Your jobs are safe, and this page will catch up by itself.
        </p>
      )}
      {account === null && <SignIn />}
      {account && (
        <AccountContext value={account} key={account.user}>
          <Pages isOwner={account.user === "owner"} />
        </AccountContext>
      )}
    </>
  );
}

function Pages({ isOwner }: { isOwner: boolean }): ReactNode {
  const [showsOwners, setShowsOwners] = useState(isOwner);
  return (
    <>
      <Header>
        {isOwner && (
          <button type="button" onClick={() => setShowsOwners(!showsOwners)}>
            {showsOwners ? "Make something" : "Owner's page"}
          </button>
        )}
      </Header>
      {showsOwners && <OwnerPage />}
      <div hidden={showsOwners}>
        <Studio />
      </div>
    </>
  );
}

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
