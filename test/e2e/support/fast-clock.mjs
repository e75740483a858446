// Preloaded into a function, it makes time pass `speed` times faster from `epoch` on. Network timeouts stay as they are.
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';

const { searchParams } = new URL(import.meta.url);
const [epoch, speed] = ['epoch', 'speed'].map((name) => Number(searchParams.get(name)));
const { now, parse } = Date;
const { setTimeout } = timers;
const hurried = (time) => epoch + (time - epoch) * speed;

Date.now = () => hurried(now());
// The control plane stamps its objects with the real time.
Date.parse = (text) => hurried(parse(text));
timers.setTimeout = (delay, ...rest) => setTimeout(delay / speed, ...rest);
syncBuiltinESMExports();
