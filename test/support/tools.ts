import { createTools } from "evolink-sdk/tools";

export function toolsOn(client, options) {
  const tools = Object.fromEntries(createTools(client, options).map((tool) => [tool.name, tool]));
  const run = async (name, args, context) => {
    const { structuredContent, content } = await tools[name].execute(args, context);
    return { ...structuredContent, content, text: content[0].text };
  };
  const quoted = async (request) => ({
    ...request,
    pricing_quote: (await run("estimate_cost", request)).pricing_quote,
  });
  return { tools, run, quoted };
}
