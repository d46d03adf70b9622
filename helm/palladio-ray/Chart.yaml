apiVersion: v2
name: palladio-ray
description: An autoscaling Ray cluster for palladio-ray, standing or for one session. Needs KubeRay 1.5 or later.
type: application
version: 0.1.0
appVersion: "0.1.0"
