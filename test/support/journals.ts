import { memoryJournal } from "evolink-sdk";

/** A journal with orders whose every call goes through `around(name, run, ...args)`. */
export function wrapJournal(around, journal = memoryJournal()) {
  const wrap = (object, names) =>
    Object.fromEntries(
      names.map((name) => [name, (...args) => around(name, () => object[name](...args), ...args)]),
    );
  return {
    ...wrap(journal, ["get", "set", "setIfAbsent"]),
    orderStore: wrap(journal.orderStore, ["get", "put", "find", "totals"]),
  };
}

export const down = () => Promise.reject(new Error("down"));
export const never = () => new Promise(() => {});

/** A `store` that keeps the keys of what it is given. */
export function bucket() {
  const keys = [];
  const store = ({ key }) => keys.push(key) && `https://bucket.invalid/${key}`;
  return { keys, store };
}
