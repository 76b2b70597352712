export default {
  basePath: "/app",
  trailingSlash: true,
  turbopack: { root: process.env.PACKAGES_ROOT },
};
