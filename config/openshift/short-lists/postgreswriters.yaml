# A JSON patch of the CRD. It removes the columns of kubectl get -o wide, which the console always draws. See docs/console.md.
- {op: test, path: /spec/versions/0/additionalPrinterColumns/7/name, value: Connection}
- {op: remove, path: /spec/versions/0/additionalPrinterColumns/7}
- {op: test, path: /spec/versions/0/additionalPrinterColumns/7/name, value: Mode}
- {op: remove, path: /spec/versions/0/additionalPrinterColumns/7}
- {op: test, path: /spec/versions/0/additionalPrinterColumns/7/name, value: Changed}
- {op: remove, path: /spec/versions/0/additionalPrinterColumns/7}
- {op: test, path: /spec/versions/0/additionalPrinterColumns/7/name, value: Message}
- {op: remove, path: /spec/versions/0/additionalPrinterColumns/7}
