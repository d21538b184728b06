const setting = (variable, what) => ({ variable, what, path: process.env[variable] ?? '' });

export const SETTINGS = {
  bin: setting('ZEROLOOP_TEST_KNATIVE_BIN', "the folder of Knative's programs"),
  eventing: setting('ZEROLOOP_TEST_EVENTING_SOURCE', 'the checkout of Knative Eventing that they were built from'),
  serving: setting('ZEROLOOP_TEST_SERVING_SOURCE', 'the checkout of Knative Serving that they were built from'),
};

/** The file that stands for each image. A Deployment of any other image is not run. */
export const PROGRAMS = {
  'ko://knative.dev/eventing/cmd/webhook': 'eventing-webhook',
  'ko://knative.dev/eventing/cmd/controller': 'eventing-controller',
  'ko://knative.dev/eventing/cmd/mtping': 'eventing-mtping',
  'ko://knative.dev/eventing/cmd/apiserver_receive_adapter': 'eventing-apiserver_receive_adapter',
  'ko://knative.dev/eventing/cmd/mtchannel_broker': 'eventing-mtchannel_broker',
  'ko://knative.dev/eventing/cmd/broker/ingress': 'eventing-broker-ingress',
  'ko://knative.dev/eventing/cmd/broker/filter': 'eventing-broker-filter',
  'ko://knative.dev/eventing/cmd/in_memory/channel_controller': 'eventing-imc-controller',
  'ko://knative.dev/eventing/cmd/in_memory/channel_dispatcher': 'eventing-imc-dispatcher',
  'ko://knative.dev/serving/cmd/webhook': 'serving-webhook',
};

export const QUEUE_PROXY = 'serving-queue';
