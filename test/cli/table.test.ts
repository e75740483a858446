import { expect, it } from 'vitest';
import { table } from '../../cli/table.ts';

const WHY = 'It runs no work, and no demand needs its room, so it goes in ten minutes.';

it('aligns plain columns, whose headings may be empty or alike', () => {
  const rows = [
    ['Cost', 0, WHY],
    ['', 120, ''],
  ];
  expect(table(['', 'a', 'a'], rows, 0)).toEqual(['      a    a', `Cost  0    ${WHY}`, '      120', '']);
});

it('prints nothing for no rows', () => {
  expect(table(['NODE'], [])).toEqual([]);
});

it('puts the last column under its row where it would be narrower than 40', () => {
  expect(table(['NODE', 'WHY'], [['web-1', WHY]], 30)).toEqual(['NODE', 'web-1', `    ${WHY}`, '']);
});

it('wraps the last column', () => {
  expect(table(['NODE', 'WHY'], [['web-1', WHY]], 47)).toEqual([
    'NODE   WHY',
    'web-1  It runs no work, and no demand needs its',
    '       room, so it goes in ten minutes.',
    '',
  ]);
});

it('keeps line breaks and escape sequences in names from the terminal', () => {
  expect(table(['A\nB', 'WHY'], [['\x1b[31ma\nb', 'c\rd']], 0)).toEqual(['A B       WHY', ' [31ma b  c d', '']);
});

it('gives a wide character two columns', () => {
  expect(table(['POOL', 'MAX'], [['构建池', 1]], 0)).toEqual(['POOL    MAX', '构建池  1', '']);
});
