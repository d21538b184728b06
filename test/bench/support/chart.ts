export interface Chart {
  series: [string, string];
  /** A name, and a note under it. */
  rows: [string, string][];
  /** Each has its own scale, from zero, and one pair of bars for each row. */
  panels: { title: string; digits: number; pairs: [number, number][] }[];
}

const COLOURS = ['#1f6fc5', '#a3acb7'];
const [LEFT, TOP, PANEL, ROW, BAR, LONGEST] = [140, 52, 230, 56, 18, 170];

/** It has a background of its own, so that it can be read on a dark page. */
export function drawChart({ series, rows, panels }: Chart): string {
  const [width, bottom] = [LEFT + panels.length * PANEL, TOP + rows.length * ROW];
  const text = (x: number, y: number, words: string, style = ''): string =>
    `<text x="${x}" y="${y}"${style}>${words}</text>`;
  const bar = (x: number, y: number, length: number, side: number): string =>
    `<rect x="${x}" y="${y}" width="${length}" height="${BAR - 2}" fill="${COLOURS[side]}"/>`;

  const names = rows.flatMap(([name, note], row) => [
    text(16, TOP + row * ROW + 13, name, ' font-weight="bold"'),
    text(16, TOP + row * ROW + BAR + 13, note, ' fill="#59636e"'),
  ]);
  const bars = panels.flatMap(({ title, digits, pairs }, panel) => {
    const x = LEFT + panel * PANEL;
    const scale = LONGEST / Math.max(...pairs.flat());
    const drawn = pairs.flatMap((pair, row) =>
      pair.flatMap((value, side) => {
        const [y, length] = [TOP + row * ROW + side * BAR, Math.round(value * scale)];
        return [bar(x, y, length, side), text(x + length + 6, y + 13, value.toFixed(digits))];
      }),
    );
    return [text(x, 30, title, ' font-weight="bold"'), ...drawn];
  });
  const legend = series.flatMap((name, side) => [
    bar(LEFT + side * 110, bottom, BAR - 2, side),
    text(LEFT + side * 110 + BAR + 4, bottom + 13, name),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${bottom + 34}" viewBox="0 0 ${width} ${bottom + 34}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<title>${series.join(' beside ')}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...names,
    ...bars,
    ...legend,
    text(width - 16, bottom + 13, 'Shorter is better', ' text-anchor="end" fill="#59636e"'),
    '</svg>\n',
  ].join('\n');
}
