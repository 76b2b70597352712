import { useQuery } from "@tanstack/react-query";
import { api, type Job } from "./api.js";

const isOpen = ({ state }: Job): boolean => state === "queued" || state === "running";

/** A job as it now stands. It is followed until it ends, or until the component goes. */
export function useJob(listed: Job): Job {
  const { data } = useQuery({
    queryKey: ["job", listed.id],
    queryFn: () => api.get(listed.id),
    enabled: isOpen(listed),
    refetchInterval: ({ state }) => isOpen(state.data ?? listed) && 1500,
  });
  return (isOpen(listed) && data) || listed;
}
