// Loaded into every Node process of a gate. If the process turns out to be Jest, Vitest,
// Mocha or tape, it writes one JSON event for each test. It adds no reporter, so the project's
// own reporters and the exit status stay as they are. The syntax is that of Node 12.
'use strict';
const { writeFileSync, realpathSync } = require('fs');
const Module = require('module');
const path = require('path');
const { inspect } = require('util');

const folder = process.env.RALPH_TEST_EVENTS;
const stringify = JSON.stringify; // tests may replace it
let runs = 0;

// clip cuts between words, since half a secret cannot be masked.
const clip = (text, limit) => (text.length > limit ? text.slice(0, limit).replace(/\S*$/, '') : text);

function explain(error) {
  const stack = String((error && (error.stack || error.message)) || error || '');
  const text = error && error.message && !stack.includes(error.message) ? `${error.message}\n${stack}` : stack;
  return clip(text.replace(/\n\s+at .*(node_modules|node:|<anonymous>\)).*/g, ''), 2000);
}

// exitWithSuccess lets the gate go on past this runner, and leaves a mark if it failed.
// Runners set their status in listeners of their own, so this comes after all of those.
function exitWithSuccess() {
  const { emit } = process;
  process.emit = function (event, code) {
    const heard = emit.apply(this, arguments);
    if (event === 'exit' && (process.exitCode === undefined ? code : process.exitCode)) {
      writeFileSync(path.join(folder, `stop.${process.pid}`), '');
      process.exitCode = 0;
    }
    return heard;
  };
}

// A Run gathers the events of one run of a runner. Until end is called, its file
// says that the folder is broken, so that a crash cannot pass for a result.
class Run {
  constructor() {
    this.file = path.join(folder, `events.${process.pid}.${Date.now()}.${runs++}`);
    this.all = path.resolve('*');
    this.events = [{}];
    this.seen = new Map();
    this.save();
    process.on('exit', () => this.save());

    // Runners that the tests themselves start are kept out of the results.
    const { env } = process;
    if (env.RALPH_GO_ON) exitWithSuccess();
    delete env.RALPH_GO_ON;
    delete env.RALPH_TEST_EVENTS;
    if (env.PATH) env.PATH = env.PATH.split(':').filter((dir) => !dir.startsWith(__dirname)).join(':');
    env.NODE_OPTIONS = (env.NODE_OPTIONS || '').replace(`--require "${__filename}"`, '').trim();
    if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
  }

  // test numbers namesakes within scope, which is one run of one file.
  test(file, titles, outcome, error, scope = this.seen) {
    const name = clip(titles.join('/'), 500) || '(no name)';
    const count = (scope.get(file + name) || 0) + 1;
    scope.set(file + name, count);
    this.events.push({ file, name: count > 1 ? `${name} #${count}` : name, outcome, message: explain(error) });
  }

  broken(file, error) {
    this.events.push({ file: file || this.all, outcome: 'failed', message: explain(error) });
  }

  // end notes that each file without a failure of its own ran to its end, which clears it after a retry.
  end(stoppedEarly) {
    if (stoppedEarly) this.broken(this.all, 'The runner stopped at a failure, so later tests did not run.');
    const whole = new Set(this.events.flatMap((event) => (event.file ? [event.file, this.all] : [])));
    for (const event of this.events) if (!event.name) whole.delete(event.file);
    for (const file of whole) this.events.push({ file, outcome: 'passed' });
    this.ended = true;
    this.save();
  }

  save() {
    const events = this.ended ? this.events : [...this.events, { file: this.all, outcome: 'failed' }];
    try {
      writeFileSync(this.file, events.map((event) => stringify(event) + '\n').join(''));
    } catch (_) {
      // The gate removed the folder, so its exit status decides alone.
    }
  }
}

// Jest's scheduler makes an empty total for each run, and adds each file's result to it.
function jest(helpers) {
  let run;
  let total;
  let files;
  const makeEmptyAggregatedTestResult = () => {
    const mine = (run = new Run());
    total = helpers.makeEmptyAggregatedTestResult();
    files = 0;
    process.prependListener('exit', () => mine.ended || mine.end(files < total.numTotalTestSuites));
    return total;
  };
  const addResult = (into, result) => {
    if (into === total) {
      const scope = new Map();
      for (const test of result.testResults) {
        const outcome = ['passed', 'failed'].includes(test.status) ? test.status : 'skipped';
        run.test(result.testFilePath, [...test.ancestorTitles, test.title], outcome, (test.failureMessages || []).join('\n'), scope);
      }
      if (result.testExecError) run.broken(result.testFilePath, result.failureMessage || result.testExecError);
      if (++files === total.numTotalTestSuites) run.end();
    }
    return helpers.addResult(into, result);
  };
  return Object.create(helpers, { makeEmptyAggregatedTestResult: { value: makeEmptyAggregatedTestResult }, addResult: { value: addResult } });
}

// Mocha loads every file first, and gives up at the first that throws.
function mocha({ prototype }) {
  const { loadFilesAsync, run: runAll } = prototype;
  let run;
  let loading;
  const begin = (instance) => {
    if (run && !run.ended) return false; // a Mocha that a test started
    run = new Run();
    instance.suite.on('pre-require', (_, file) => (loading = file));
    return true;
  };
  const unloadable = (error) => {
    run.broken(loading, error);
    throw error;
  };
  if (loadFilesAsync) {
    prototype.loadFilesAsync = function (...args) {
      if (!begin(this)) return loadFilesAsync.apply(this, args);
      return loadFilesAsync.apply(this, args).then(() => run.end(), unloadable);
    };
  }
  prototype.run = function (done) {
    if (!begin(this)) return runAll.call(this, done);
    let failed = false;
    let runner;
    try {
      runner = runAll.call(this, (...args) => {
        run.end(failed && (this.options.bail || this.suite.bail()));
        return done && done(...args);
      });
    } catch (error) {
      unloadable(error);
    }
    const record = (outcome) => (test, error) => {
      failed = failed || outcome === 'failed';
      if (test.type !== 'test' || !test.file) return outcome === 'failed' && run.broken(test.file, error);
      run.test(test.file, test.titlePath ? test.titlePath() : [test.fullTitle()], outcome, error);
    };
    return runner.on('pass', record('passed')).on('pending', record('skipped')).on('fail', record('failed'));
  };
}

// tape pushes each top-level test to its Results, and closes those unless it crashes.
function tape({ prototype }) {
  const { push, close } = prototype;
  const running = []; // the innermost last
  let run;
  let results;
  const failureOf = ({ name, operator, expected, actual, at }) => {
    if (operator === 'error' && actual instanceof Error) return actual;
    if (/timed out after/.test(name)) return `Error: test timed out: ${name}`;
    return `AssertionError: ${name}\noperator: ${operator}\nexpected: ${inspect(expected)}\nactual: ${inspect(actual)}\n    at ${at}`;
  };
  const watch = (test, file, titles) => {
    let failure;
    const record = (error = failure) => run.test(file, titles, error ? 'failed' : test._skip || test._todo ? 'skipped' : 'passed', error);
    test.on('prerun', () => running.push(record));
    test.on('test', (child) => watch(child, file, [...titles, child.name]));
    test.on('result', (result) => {
      if (result.ok === false && !result.todo && !result.skip) failure = failure || failureOf(result);
    });
    test.prependOnceListener('end', () => {
      if (running.includes(record)) running.splice(running.indexOf(record), 1);
      record();
    });
  };
  prototype.push = function (test) {
    if (!run) {
      [run, results] = [new Run(), this];
      process.on('uncaughtExceptionMonitor', (error) => (running.length ? running.pop()(error || 'it threw') : run.broken(run.all, error)));
    }
    if (this === results) watch(test, callingFile() || run.all, [test.name]);
    return push.apply(this, arguments);
  };
  prototype.close = function () {
    if (this === results) run.end();
    return close.apply(this, arguments);
  };
}

// callingFile returns the innermost file on the stack that is the project's own.
function callingFile() {
  const frames = String(new Error().stack).match(/\/[^():\n]+(?=:\d+:\d+\)?$)/gm) || [];
  return frames.map((file) => path.normalize(file)).find((file) => file.startsWith(process.cwd() + '/') && !file.includes('/node_modules/'));
}

// Vitest hands every event to its reporters through Vitest.report.
function vitest(Vitest) {
  let run;
  const walk = (file, task, titles, scope) => {
    const { state, errors = [] } = task.result || {};
    if (task.tasks) {
      if (state === 'fail' && errors.length) run.broken(file, errors[0]);
      for (const child of task.tasks) walk(file, child, [...titles, child.name], scope);
    } else if (state === 'pass' || state === 'fail') {
      run.test(file, titles, state === 'pass' ? 'passed' : 'failed', state === 'fail' && errors[0], scope);
    } else if (!scope.cutShort) {
      run.test(file, titles, 'skipped', '', scope);
    }
  };
  // After a failed hook or --bail, Vitest marks tests that it never reached as skipped.
  const hookFailed = (task) => task.tasks && ((task.result && task.result.errors && task.result.errors.length) || task.tasks.some(hookFailed));
  const observe = (instance, event) => {
    if ((event === 'onPathsCollected' || event === 'onTestRunStart') && (!run || run.ended)) run = new Run();
    if ((event !== 'onFinished' && event !== 'onTestRunEnd') || !run || run.ended) return;
    const { config, state } = instance;
    const files = state.getFiles();
    const bailed = config.bail > 0 && files.some((file) => file.result && file.result.state === 'fail');
    for (const file of files) walk(file.filepath, file, [], Object.assign(new Map(), { cutShort: bailed || hookFailed(file) }));
    if (!config.dangerouslyIgnoreUnhandledErrors) state.getUnhandledErrors().forEach((error) => run.broken(error && error.VITEST_TEST_PATH, error));
    run.end(bailed);
  };
  const { report } = Vitest.prototype;
  Vitest.prototype.report = function (event, ...args) {
    observe(this, event);
    return report.call(this, event, ...args);
  };
}

// Vitest is made of ES modules and does not export its class, so a line is added to the module that declares it.
function exposeVitest(url, loaded) {
  if (loaded.format !== 'module' || !url.includes('/vitest/dist/')) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!source.includes('\nclass Vitest {')) return loaded;
  return { ...loaded, source: `${source}\n;process.emit('ralph:vitest', Vitest);` };
}

function watchForVitest() {
  process.once('ralph:vitest', vitest);
  if (parseInt(process.versions.node) >= 26) {
    Module.registerHooks({ load: (url, context, next) => exposeVitest(url, next(url, context)) });
  } else if (Module.register) {
    const hooks = `${exposeVitest}; export const load = async (url, context, next) => exposeVitest(url, await next(url, context));`;
    Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`);
  }
}

function watchForOtherRunners() {
  const load = Module._load;
  let jestHelpers;
  let mochaSeen;
  let tapeSeen;
  Module._load = function (request, parent) {
    const exports = load.apply(this, arguments);
    if (request === '@jest/test-result' && parent && String(parent.filename).includes('/@jest/core/')) {
      return (jestHelpers = jestHelpers || jest(exports));
    }
    const isMocha = /mocha(\.c?js)?$/.test(request) && typeof exports === 'function' && exports.prototype && exports.prototype.loadFiles;
    if (isMocha && exports.prototype.run && !mochaSeen && process.env.RALPH_TEST_EVENTS) {
      mochaSeen = true;
      mocha(exports);
    }
    const isTape = request === './lib/results' && parent && String(parent.filename).endsWith('/tape/index.js');
    if (isTape && !tapeSeen && process.env.RALPH_TEST_EVENTS && !process.env.NODE_TEST_CONTEXT) {
      tapeSeen = true;
      tape(exports);
    }
    return exports;
  };
}

function mainScript() {
  try {
    return realpathSync(process.argv[1]);
  } catch (_) {
    return '';
  }
}

// Nx and Turborepo may replay a task from their cache next time, and its tests would then seem to be gone.
const cacheable = process.env.NX_TASK_HASH || process.env.TURBO_HASH;
if (folder && !cacheable && require('worker_threads').isMainThread) {
  if (/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(mainScript())) watchForVitest();
  else watchForOtherRunners();
}
