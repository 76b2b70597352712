// One measure of one build, in a process of its own: node measure.js <module> <function>
const [module, name] = process.argv.slice(2);
console.log(JSON.stringify(await (await import(`./${module}.js`))[name]()));
