repo:
  namespace: dcl
  api: v2.0
