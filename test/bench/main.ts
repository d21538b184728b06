// Runs the measures that are named, or all. Each other file in this folder is one.
import { readdirSync } from 'node:fs';

const known = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.ts') && file !== 'main.ts')
  .map((file) => file.slice(0, -'.ts'.length));
const named = process.argv.slice(2);
const unknown = named.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no measure ${unknown}. Choose from: ${known.join(', ')}`);
  process.exit(2);
}

for (const name of named.length > 0 ? named : known) {
  console.log(`\n## ${name}\n`);
  const { measure }: { measure(): Promise<string[]> } = await import(`./${name}.ts`);
  for (const miss of await measure()) {
    console.error(`Missed: ${miss}`);
    process.exitCode = 1;
  }
}
