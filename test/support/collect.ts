export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
