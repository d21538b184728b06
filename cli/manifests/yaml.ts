import { stringify } from 'yaml';

export function yamlOf(documents: object[]): string {
  // Kubernetes reads YAML 1.1, in which a bare `on` or `y` is a boolean.
  const options = { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
  return documents.map((document) => stringify(document, options)).join('---\n');
}
