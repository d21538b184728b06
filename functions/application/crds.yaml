# Stand-ins for the sandbox and tests. On a real cluster, install KubeVela's own CRDs.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applications.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: Application, plural: applications, shortNames: [app] }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Phase, type: string, jsonPath: .status.status }
        - { name: Revision, type: string, jsonPath: .status.latestRevision.name }
        - { name: Healthy, type: boolean, jsonPath: '.status.services[*].healthy' }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationrevisions.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: ApplicationRevision, plural: applicationrevisions }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcetrackers.core.oam.dev
spec:
  group: core.oam.dev
  scope: Cluster
  names: { kind: ResourceTracker, plural: resourcetrackers }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: componentdefinitions.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: ComponentDefinition, plural: componentdefinitions }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: traitdefinitions.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: TraitDefinition, plural: traitdefinitions }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policydefinitions.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: PolicyDefinition, plural: policydefinitions }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: definitionrevisions.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: DefinitionRevision, plural: definitionrevisions }
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: Policy, plural: policies }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workflows.core.oam.dev
spec:
  group: core.oam.dev
  scope: Namespaced
  names: { kind: Workflow, plural: workflows }
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
