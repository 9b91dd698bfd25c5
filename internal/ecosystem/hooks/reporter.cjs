// A reporter for node --test that writes one JSON event for each test.
'use strict';
const { resolve } = require('node:path');
const { fileURLToPath } = require('node:url');

const limit = 2000;
const line = (event) => JSON.stringify(event) + '\n';

function explain(error) {
  const cause = error?.cause ?? error;
  const text = String(cause?.stack ?? cause?.message ?? cause)
    .split('\n')
    .filter((frame) => !/^\s+at .*(node:|<anonymous>\)$)/.test(frame))
    .join('\n');
  // Cut between words, since half a secret cannot be masked.
  return text.length > limit ? text.slice(0, limit).replace(/\S*$/, '') : text;
}

module.exports = async function* (source) {
  const parents = [];
  const seen = new Map();
  const stderr = new Map();
  const whole = new Map(); // by file: whether it ran to its end
  yield line({});
  for await (const { type, data } of source) {
    const file = data?.file?.startsWith('file:') ? fileURLToPath(data.file) : resolve(data?.file ?? '');
    if (type === 'test:stderr') stderr.set(file, [...(stderr.get(file) ?? []), data.message].slice(-25));
    if (type === 'test:start') parents[data.nesting] = data.name;
    if (type !== 'test:pass' && type !== 'test:fail') continue;

    const { error, type: kind } = data.details ?? {};
    const isFile = data.nesting === 0 && resolve(data.name) === file;
    const inherited = error?.failureType === 'subtestsFailed';
    let outcome = type === 'test:pass' ? 'passed' : 'failed';
    if (data.skip || data.todo) outcome = 'skipped';
    if (!whole.has(file)) whole.set(file, true);

    if (outcome === 'failed' && (isFile || kind === 'suite')) {
      if (inherited) continue;
      whole.set(file, false);
      yield line({ file, outcome, message: explain((isFile && stderr.get(file)?.join('')) || error) });
    } else if (kind !== 'suite' || outcome === 'skipped') {
      const name = isFile ? '(whole file)' : [...parents.slice(0, data.nesting), data.name].join('/');
      const count = (seen.get(file + name) ?? 0) + 1;
      seen.set(file + name, count);
      const message = outcome === 'failed' && !inherited ? explain(error) : '';
      yield line({ file, name: count > 1 ? `${name} #${count}` : name, outcome, message });
    }
  }
  for (const [file, ended] of whole) if (ended) yield line({ file, outcome: 'passed' });
};
