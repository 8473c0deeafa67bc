apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: postgres-writer-operator
      control-plane: controller-manager
  template:
    metadata:
      labels:
        app.kubernetes.io/name: postgres-writer-operator
        control-plane: controller-manager
    spec:
      serviceAccountName: controller-manager
      # No runAsUser or fsGroup: OpenShift assigns its own, and the image's user is numeric.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: registry.example.com/postgreswriter/postgres-writer-operator:v0.2.0
        imagePullPolicy: IfNotPresent
        args:
        - --leader-elect
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:8443
        - --webhook-port=9443
        env:
        # Go's own limit and the memory budget of syncs are parts of it.
        - name: MEMORY_LIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory}
        envFrom:
        # DATABASE_URL or PG*, and DEFAULT_CONNECTION_*.
        - secretRef:
            name: postgres-writer-default-connection
            optional: true
        ports:
        - name: webhook
          containerPort: 9443
        - name: health
          containerPort: 8081
        - name: metrics
          containerPort: 8443
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          initialDelaySeconds: 15
          periodSeconds: 20
          timeoutSeconds: 5
        # The short period and the pause before stopping keep the webhooks' gap in a rollout small.
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 1
          timeoutSeconds: 5
        lifecycle:
          preStop:
            sleep:
              seconds: 3
        # The request holds 10,000 writers; half of the limit is for syncs of large ones. See docs/performance.md.
        resources:
          requests:
            cpu: 50m
            memory: 160Mi
          limits:
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
      terminationGracePeriodSeconds: 40
