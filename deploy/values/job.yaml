# One session as a RayJob. Give this file after the one for your store.

mode: job

job:
  out: s3://palladio/sessions/study
  config: |
    [data]
    path = "s3://palladio/data/expression.csv"
    labels = "s3://palladio/data/labels.csv"

    [experiments]
    regular = 1000
    permutation = 1000
