# Written by `npm run generate`.
# List this after the functions when Knative's authentication-oidc is on. See docs/authentication.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - values.yaml
patches:
  - target:
      group: serving.knative.dev
      kind: Service
      name: application
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_AUDIENCE
          value: serving.knative.dev/service/zeroloop/application
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_SUBJECTS
          value: system:serviceaccount:zeroloop:application-oidc-eventing.knative.dev-trigger,system:serviceaccount:zeroloop:zeroloop.install
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_AUDIENCE
          value: eventing.knative.dev/broker/zeroloop/zeroloop
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_TOKEN_FILE
          value: /var/run/secrets/zeroloop/token
  - target:
      kind: Trigger
      name: application
    patch: |
      - op: add
        path: /spec/subscriber/audience
        value: serving.knative.dev/service/zeroloop/application
  - target:
      kind: ClusterRole
      name: zeroloop:application
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups:
            - authentication.k8s.io
          resources:
            - tokenreviews
          verbs:
            - create
  - target:
      kind: Job
      name: application-install
    patch: |
      - op: add
        path: /spec/template/spec/volumes
        value:
          - name: oidc-token
            projected:
              sources:
                - serviceAccountToken:
                    audience: serving.knative.dev/service/zeroloop/application
                    path: token
                    expirationSeconds: 3600
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value:
          - name: oidc-token
            mountPath: /var/run/secrets/zeroloop
            readOnly: true
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --token-file=/var/run/secrets/zeroloop/token
  - target:
      kind: ConfigMap
      name: application-install
    patch: |
      - op: add
        path: /data/oidc
        value: serving.knative.dev/service/zeroloop/application
  - target:
      group: serving.knative.dev
      kind: Service
      name: chaos-schedule
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_AUDIENCE
          value: serving.knative.dev/service/zeroloop/chaos-schedule
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_SUBJECTS
          value: system:serviceaccount:zeroloop:chaos-schedule-oidc-eventing.knative.dev-trigger,system:serviceaccount:zeroloop:zeroloop.install
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_AUDIENCE
          value: eventing.knative.dev/broker/zeroloop/zeroloop
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_TOKEN_FILE
          value: /var/run/secrets/zeroloop/token
  - target:
      kind: Trigger
      name: chaos-schedule
    patch: |
      - op: add
        path: /spec/subscriber/audience
        value: serving.knative.dev/service/zeroloop/chaos-schedule
  - target:
      kind: ClusterRole
      name: zeroloop:chaos-schedule
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups:
            - authentication.k8s.io
          resources:
            - tokenreviews
          verbs:
            - create
  - target:
      kind: Job
      name: chaos-schedule-install
    patch: |
      - op: add
        path: /spec/template/spec/volumes
        value:
          - name: oidc-token
            projected:
              sources:
                - serviceAccountToken:
                    audience: serving.knative.dev/service/zeroloop/chaos-schedule
                    path: token
                    expirationSeconds: 3600
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value:
          - name: oidc-token
            mountPath: /var/run/secrets/zeroloop
            readOnly: true
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --token-file=/var/run/secrets/zeroloop/token
  - target:
      kind: ConfigMap
      name: chaos-schedule-install
    patch: |
      - op: add
        path: /data/oidc
        value: serving.knative.dev/service/zeroloop/chaos-schedule
  - target:
      group: serving.knative.dev
      kind: Service
      name: inspect-plan
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_AUDIENCE
          value: serving.knative.dev/service/zeroloop/inspect-plan
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_SUBJECTS
          value: system:serviceaccount:zeroloop:inspect-plan-oidc-eventing.knative.dev-trigger,system:serviceaccount:zeroloop:zeroloop.install
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_AUDIENCE
          value: eventing.knative.dev/broker/zeroloop/zeroloop
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_TOKEN_FILE
          value: /var/run/secrets/zeroloop/token
  - target:
      kind: Trigger
      name: inspect-plan
    patch: |
      - op: add
        path: /spec/subscriber/audience
        value: serving.knative.dev/service/zeroloop/inspect-plan
  - target:
      kind: ClusterRole
      name: zeroloop:inspect-plan
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups:
            - authentication.k8s.io
          resources:
            - tokenreviews
          verbs:
            - create
  - target:
      kind: Job
      name: inspect-plan-install
    patch: |
      - op: add
        path: /spec/template/spec/volumes
        value:
          - name: oidc-token
            projected:
              sources:
                - serviceAccountToken:
                    audience: serving.knative.dev/service/zeroloop/inspect-plan
                    path: token
                    expirationSeconds: 3600
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value:
          - name: oidc-token
            mountPath: /var/run/secrets/zeroloop
            readOnly: true
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --token-file=/var/run/secrets/zeroloop/token
  - target:
      kind: ConfigMap
      name: inspect-plan-install
    patch: |
      - op: add
        path: /data/oidc
        value: serving.knative.dev/service/zeroloop/inspect-plan
  - target:
      group: serving.knative.dev
      kind: Service
      name: remedy
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_AUDIENCE
          value: serving.knative.dev/service/zeroloop/remedy
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_SUBJECTS
          value: system:serviceaccount:zeroloop:remedy-oidc-eventing.knative.dev-trigger,system:serviceaccount:zeroloop:zeroloop.install
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_AUDIENCE
          value: eventing.knative.dev/broker/zeroloop/zeroloop
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_TOKEN_FILE
          value: /var/run/secrets/zeroloop/token
  - target:
      kind: Trigger
      name: remedy
    patch: |
      - op: add
        path: /spec/subscriber/audience
        value: serving.knative.dev/service/zeroloop/remedy
  - target:
      kind: ClusterRole
      name: zeroloop:remedy
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups:
            - authentication.k8s.io
          resources:
            - tokenreviews
          verbs:
            - create
  - target:
      kind: Job
      name: remedy-install
    patch: |
      - op: add
        path: /spec/template/spec/volumes
        value:
          - name: oidc-token
            projected:
              sources:
                - serviceAccountToken:
                    audience: serving.knative.dev/service/zeroloop/remedy
                    path: token
                    expirationSeconds: 3600
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value:
          - name: oidc-token
            mountPath: /var/run/secrets/zeroloop
            readOnly: true
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --token-file=/var/run/secrets/zeroloop/token
  - target:
      kind: ConfigMap
      name: remedy-install
    patch: |
      - op: add
        path: /data/oidc
        value: serving.knative.dev/service/zeroloop/remedy
  - target:
      group: serving.knative.dev
      kind: Service
      name: work
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_AUDIENCE
          value: serving.knative.dev/service/zeroloop/work
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_OIDC_SUBJECTS
          value: system:serviceaccount:zeroloop:work-oidc-eventing.knative.dev-trigger,system:serviceaccount:zeroloop:zeroloop.install
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_AUDIENCE
          value: eventing.knative.dev/broker/zeroloop/zeroloop
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: ZEROLOOP_SINK_TOKEN_FILE
          value: /var/run/secrets/zeroloop/token
  - target:
      kind: Trigger
      name: work
    patch: |
      - op: add
        path: /spec/subscriber/audience
        value: serving.knative.dev/service/zeroloop/work
  - target:
      kind: ClusterRole
      name: zeroloop:work
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups:
            - authentication.k8s.io
          resources:
            - tokenreviews
          verbs:
            - create
  - target:
      kind: Job
      name: work-install
    patch: |
      - op: add
        path: /spec/template/spec/volumes
        value:
          - name: oidc-token
            projected:
              sources:
                - serviceAccountToken:
                    audience: serving.knative.dev/service/zeroloop/work
                    path: token
                    expirationSeconds: 3600
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts
        value:
          - name: oidc-token
            mountPath: /var/run/secrets/zeroloop
            readOnly: true
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --token-file=/var/run/secrets/zeroloop/token
  - target:
      kind: ConfigMap
      name: work-install
    patch: |
      - op: add
        path: /data/oidc
        value: serving.knative.dev/service/zeroloop/work
replacements:
  - source:
      kind: KustomizeValues
      name: oidc
      fieldPath: projected
    targets:
      - select:
          group: serving.knative.dev
          kind: Service
          labelSelector: app.kubernetes.io/part-of=zeroloop
        fieldPaths:
          - spec.template.spec.volumes.[name=oidc-token].projected
        options:
          create: true
  - source:
      kind: KustomizeValues
      name: oidc
      fieldPath: mountPath
    targets:
      - select:
          group: serving.knative.dev
          kind: Service
          labelSelector: app.kubernetes.io/part-of=zeroloop
        fieldPaths:
          - spec.template.spec.containers.0.volumeMounts.[name=oidc-token].mountPath
        options:
          create: true
