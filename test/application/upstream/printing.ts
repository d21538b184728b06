export function print(title, group) {
  console.log(`\n## ${title}: ${group.length}\n`);
  for (const { id, notes } of group) {
    console.log(id);
    for (const note of new Set(notes)) console.log(`    ${note.replace(/\s+/g, ' ').slice(0, 360)}`);
  }
}
