import { type Command, Option } from 'commander';
import { chooseFunction } from '../choose-function.ts';
import { type FunctionSource, knownFunctions, projectFunctions } from '../functions.ts';
import {
  checkNamespace,
  clusterName,
  clusterTitle,
  kubeconfigVariables,
  note,
  print,
  printJson,
} from '../kit/index.ts';
import { type Choice, choiceOf, envChoiceOf, membersOf } from '../manifests/choices.ts';
import { installOf, type Member, rightsElsewhere } from '../manifests/install.ts';
import { DEFAULT_NAMESPACE, type Manifest } from '../manifests/manifest.ts';
import { isScopedBySecret, OBJECTS_KUBECONFIG } from '../manifests/pod-settings.ts';
import { answerTimeoutSeconds } from '../manifests/trigger.ts';
import { yamlOf } from '../manifests/yaml.ts';
import { UsageError } from '../program.ts';

interface ManifestsFlags {
  image: string;
  zeroloopNamespace: string;
  rightsIn?: string;
  oidc?: boolean;
  output: 'yaml' | 'json';
}

/** The default of Knative's `max-revision-timeout-seconds`. */
const LONGEST_TIMEOUT_SECONDS = 600;

const MORE_HELP = `
A setting or Secret holds for every function that uses it. Write <function>:<value> to give it to one.
The functions share one event source, so name all that you want each time.

Examples:
  zeroloop manifests inspect-plan --image example.com/zeroloop:v1 | kubectl apply -f -
  zeroloop manifests inspect-plan chaos-schedule --image example.com/zeroloop:v1 --watch-namespaces chaos-schedule:shop
  zeroloop manifests remedy --image example.com/zeroloop:v1 --relay --objects-secret karmada`;

export async function define(command: Command): Promise<void> {
  const known = await knownFunctions();
  const variables = kubeconfigVariables(known.map(({ definition }) => definition));
  const settings: Choice[] = [];
  const secrets: Choice[] = [];
  const relays: (string | true)[] = [];
  const setting =
    (variable: string) =>
    (text: string): number =>
      settings.push(choiceOf(variable, text));

  command
    .description('Prints an install of the functions, for kubectl apply. It calls no cluster.')
    .argument('[function...]', "default: the project's own functions, or else all that are built in")
    .requiredOption('--image <image>', 'the image that holds the functions')
    .option('-n, --zeroloop-namespace <name>', 'where to install', DEFAULT_NAMESPACE)
    .option(
      '--watch-namespaces <names>',
      'reconcile only objects in these, as a comma list',
      setting('ZEROLOOP_WATCH_NAMESPACES'),
    )
    .option('-l, --selector <labels>', 'reconcile only objects with these labels', setting('ZEROLOOP_SELECTOR'))
    .option(
      '--sweep-period <duration>',
      'how often every object gets a pass (default: 30m)',
      setting('ZEROLOOP_SWEEP_PERIOD'),
    )
    .option('--env <NAME=VALUE>', 'any other variable; may be repeated', (text) => settings.push(envChoiceOf(text)));
  for (const variable of variables) {
    const meaning = `the Secret whose key "kubeconfig" leads to ${clusterTitle(variable)}`;
    command.option(`--${clusterName(variable)}-secret <name>`, meaning, (text) =>
      secrets.push(choiceOf(variable, text)),
    );
  }
  command
    .option('--relay [function]', 'watch objects in another cluster (default Secret: <function>-objects)')
    .on('option:relay', (name: string | null) => relays.push(name ?? true))
    .option('--oidc', "authenticate senders, for clusters with Knative's authentication-oidc on")
    .addOption(
      new Option('--rights-in <cluster>', 'print the account and rights for that other cluster instead').choices(
        variables.map(clusterName),
      ),
    )
    .addOption(new Option('-o, --output <format>', 'how to print').choices(['yaml', 'json']).default('yaml'))
    .addHelpText('after', MORE_HELP)
    .action(
      async (
        names: string[],
        { image, zeroloopNamespace: namespace, rightsIn, oidc = false, output }: ManifestsFlags,
      ) => {
        checkNamespace('--zeroloop-namespace', namespace);
        if (!/^[\w[]([-\w.:/@\]]*\w)?$/.test(image) || image.includes('//')) {
          throw new UsageError('--image takes a reference such as example.com/zeroloop:v1');
        }
        // `--relay remedy` alone may have been meant as that one function.
        if (names.length === 0 && relays.some((relay) => relay !== true)) {
          throw new UsageError('name the functions to install before --relay');
        }
        const definitions = (await chosenOf(known, names)).map(({ definition }) => definition);
        const members = membersOf(definitions, { namespace, image, settings, secrets, relays, oidc });
        const variable = variables.find((candidate) => clusterName(candidate) === rightsIn);
        const manifests = variable ? remoteManifests(members, variable) : installOf(members, namespace);
        if (!variable) for (const remark of members.flatMap(remarksOn)) note(remark);
        if (output === 'json') printJson({ apiVersion: 'v1', kind: 'List', items: manifests });
        else print(yamlOf(manifests).trimEnd());
      },
    );
}

/** In one order however they were typed, since a change to the source's list restarts it. */
async function chosenOf(known: FunctionSource[], names: string[]): Promise<FunctionSource[]> {
  const named = names.map((name) => chooseFunction(known, name));
  if (named.length > 0) return known.filter((source) => named.includes(source));
  const own = await projectFunctions();
  return own.length > 0 ? own : known;
}

function remoteManifests(members: Member[], variable: string): Manifest[] {
  const users = members.filter(({ options }) => options.secrets?.[variable]);
  const name = clusterName(variable);
  if (users.length === 0) throw new UsageError(`--rights-in ${name}: no function here has a --${name}-secret`);
  const manifests = users.flatMap((member) => rightsElsewhere(member, variable));
  return [...new Map(manifests.map((manifest) => [JSON.stringify(manifest), manifest])).values()];
}

/** What the install needs that is not in it. */
function remarksOn({ definition, options, hasRelay }: Member): string[] {
  const { name } = definition;
  const remarks = Object.entries(options.secrets ?? {}).map(([variable, secret]) => {
    const isScoping = variable === OBJECTS_KUBECONFIG && isScopedBySecret(definition, options);
    const keys = isScoping ? 'keys kubeconfig and namespaces' : 'key kubeconfig';
    return `${name} starts once the Secret ${secret} exists in ${options.namespace}, with the ${keys}.`;
  });
  if (options.relayed && !hasRelay)
    remarks.push(`${name} has no --relay, so a change to its objects waits for a sweep.`);
  const timeout = answerTimeoutSeconds(options.deadlineSeconds);
  if (timeout > LONGEST_TIMEOUT_SECONDS) {
    remarks.push(`${name} needs Knative's max-revision-timeout-seconds to be at least ${timeout}.`);
  }
  return remarks;
}
