import { after } from "next/server";
import { openShop } from "../../../../shop.js";

const { handler } = await openShop(process.env.SERVICE, { waitUntil: after });

export { handler as GET, handler as POST };
