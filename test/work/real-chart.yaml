---
# Source: shop/templates/disabled.yaml
---
# Source: shop/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
  namespace: chart
  annotations:
imagePullSecrets: []
secrets:
---
# Source: shop/templates/token.yaml
apiVersion: v1
kind: Secret
metadata:
  name: shop-token
  namespace: chart
  annotations:
    kubernetes.io/service-account.name: shop
type: kubernetes.io/service-account-token
data:
---
# Source: shop/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata:
  name: shop
  namespace: chart
stringData:
  word: sesame
  optional:
---
# Source: shop/templates/role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop
  namespace: chart
rules: []
---
# Source: shop/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: chart
  annotations: {}
spec:
  type: NodePort
  clusterIP: ""
  externalIPs: []
  loadBalancerIP:
  ports:
    - name: http
      port: 80
      targetPort: http
      nodePort: null
  selector:
    app: web
---
# Source: shop/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: chart
  creationTimestamp: null
  labels:
    helm.sh/chart: shop-1.0.0
  annotations:
spec:
  replicas:
  strategy: {}
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      creationTimestamp: null
      annotations:
      labels:
        app: web
    spec:
      securityContext: {}
      nodeSelector: {}
      tolerations: []
      initContainers:
      containers:
        - name: main
          image: "shop:1"
          args: []
          env:
            - name: EMPTY
              value: ""
            - name: UNSET
              value:
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 80
          resources:
            requests:
              cpu: 0.5
              memory: 1024Mi
          volumeMounts:
      volumes:
        - name: keys
          secret:
            secretName: shop
            defaultMode: 0440
status: {}
---
# Source: shop/templates/statefulset.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: chart
spec:
  serviceName: db
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
    spec:
      containers:
        - name: main
          image: "db:1"
          env:
            - name: MODE
              value: default
            - name: MODE
              value: overridden
          resources: {}
  volumeClaimTemplates:
    - metadata:
        name: data
        annotations:
      spec:
        storageClassName:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 2Gi
---
# Source: shop/templates/job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: chart
  annotations:
    helm.sh/hook: post-install
spec:
  template:
    metadata:
      labels:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: "shop:1"
          env: []
