import { own } from '../../support/collections.ts';
import type { Declaration } from './declaration.ts';
import { OS } from './image-family.ts';
import type { Layer } from './layer.ts';

const WINDOWS_BUILDS = { 2019: '10.0.17763', 2022: '10.0.20348', 2025: '10.0.26100' };

export function fromImage({ family, familyFrom, image, nodegroup }: Declaration): Layer {
  const os = family === 'windows' ? 'windows' : 'linux';
  const release = image?.release ?? /^WINDOWS_[A-Z]+_(\d{4})/.exec(nodegroup?.amiType ?? '')?.[1];
  const build = own<string>(WINDOWS_BUILDS, release ?? '');
  return {
    from: [familyFrom],
    labels: { [OS]: os, 'beta.kubernetes.io/os': os, ...(build && { 'node.kubernetes.io/windows-build': build }) },
  };
}
