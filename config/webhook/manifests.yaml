---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validating-webhook-configuration
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: webhook-service
      namespace: system
      path: /validate-db-postgreswriter-io-v1-postgreswriter
  failurePolicy: Ignore
  matchConditions:
  - expression: '!has(object.spec) || !(has(object.spec.rows) || has(object.spec.columns)
      && size(object.spec.columns) > 0)'
    name: declares-no-rows
  matchPolicy: Equivalent
  name: vpostgreswriter.db.postgreswriter.io
  rules:
  - apiGroups:
    - db.postgreswriter.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - postgreswriters
  sideEffects: None
  timeoutSeconds: 3
