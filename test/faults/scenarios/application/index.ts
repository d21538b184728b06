import { collection } from './collection.ts';
import { lifecycle } from './lifecycle.ts';
import { sharing } from './sharing.ts';
import { versions } from './versions.ts';
import { workflow } from './workflow.ts';

export const application = [...lifecycle, ...workflow, ...sharing, ...collection, ...versions];
