// Runs the measures that are named, or all. Each other file in this folder is one.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { turnOnWatchCache } from './support/watch-cache.ts';

const known = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.slice(0, -'.ts'.length));
const named = process.argv.slice(2);
const unknown = named.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no measure ${unknown}. Choose from: ${known.join(', ')}`);
  process.exit(2);
}

console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, ${await turnOnWatchCache()}.`,
);
for (const name of named.length > 0 ? named : known) {
  console.log(`\n## ${name}\n`);
  const { measure }: { measure(): Promise<string[]> } = await import(`./${name}.ts`);
  // One that breaks does not cost the others' figures.
  for (const miss of await measure().catch((error) => [`${name} could not be measured: ${error.stack}`])) {
    console.error(`Missed: ${miss}`);
    process.exitCode = 1;
  }
}
