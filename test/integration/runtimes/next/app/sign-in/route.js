const page = () => new Response("<h1>Sign in</h1>", { headers: { "content-type": "text/html" } });

export { page as GET, page as POST };
