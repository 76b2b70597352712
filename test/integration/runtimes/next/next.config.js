export default { turbopack: { root: process.env.PACKAGES_ROOT } };
