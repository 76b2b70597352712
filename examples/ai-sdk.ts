// Three pictures through the Vercel AI SDK, for five cents at most. Run: npx tsx examples/ai-sdk.ts
import { generateImage } from "ai";
import { createProvider } from "evolink-sdk/ai-sdk";
import { connect } from "./connect.js";

const provider = createProvider(connect());
const { images, providerMetadata } = await generateImage({
  model: provider.image("z-image-turbo"),
  prompt: "a paper lighthouse",
  n: 3,
  providerOptions: { evolink: { max_cost_usd: 0.05 } },
});
console.log(`${images.length} pictures:`, providerMetadata.evolink?.images);
