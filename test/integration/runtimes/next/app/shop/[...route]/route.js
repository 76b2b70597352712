import { openShop } from "../../../../shop.js";

const { handler } = await openShop(process.env.SERVICE);

export { handler as GET, handler as POST };
