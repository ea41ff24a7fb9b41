# Generated from the Go types in schemas by "make generate". Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeactions.unstick.dev
spec:
  group: unstick.dev
  scope: Cluster
  names:
    kind: NodeAction
    listKind: NodeActionList
    plural: nodeactions
    singular: nodeaction
    categories: [unstick]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      selectableFields:
        - jsonPath: .spec.nodeName
      additionalPrinterColumns:
        - {name: Node, type: string, jsonPath: .spec.nodeName}
        - {name: Action, type: string, jsonPath: .spec.action}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Recovered, type: boolean, jsonPath: .status.recovered}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          description: NodeAction is an order to the agent of one node. It is carried out at
            most once.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                action:
                  enum:
                  - restart-kubelet
                  - restart-runtime
                  - kill-container
                  type: string
                bootID:
                  description: BootID keeps it from a machine that has been restarted since.
                  maxLength: 64
                  minLength: 1
                  type: string
                expiresAt:
                  description: ExpiresAt is when it can no longer be begun, at most 15 minutes
                    after its creation.
                  format: date-time
                  type: string
                nodeName:
                  maxLength: 253
                  minLength: 1
                  type: string
                nodeUID:
                  description: NodeUID keeps it from another node of that name.
                  maxLength: 64
                  minLength: 1
                  type: string
                nodesRestarting:
                  description: NodesRestarting has the agent refuse a restart while so many
                    other nodes have begun one and not come back. Without it there is no limit.
                  type: integer
                pods:
                  description: Pods are those whose containers kill-container ends. Each must
                    be past its deletion deadline, or gone.
                  items:
                    description: PodName names one life of a pod.
                    properties:
                      name:
                        maxLength: 253
                        type: string
                      namespace:
                        maxLength: 63
                        type: string
                      uid:
                        maxLength: 64
                        type: string
                    required:
                    - namespace
                    - name
                    - uid
                    type: object
                  maxItems: 30
                  type: array
                proposal:
                  description: Proposal is the id of the one that it carries out.
                  maxLength: 64
                  type: string
              required:
              - action
              - nodeName
              - nodeUID
              - bootID
              - expiresAt
              type: object
              x-kubernetes-validations:
              - message: an order cannot be changed
                rule: self == oldSelf
            status:
              properties:
                message:
                  maxLength: 500
                  type: string
                phase:
                  description: Phase is absent until the agent has seen the order. Then it is
                    started, done, failed or refused.
                  maxLength: 16
                  type: string
                recovered:
                  description: Recovered says that after a restart the kubelet and the runtime
                    were seen to work, and the node to be Ready.
                  type: boolean
                saved:
                  description: Saved is the folder on the node that has what was saved beforehand.
                  maxLength: 300
                  type: string
              type: object
          required:
          - spec
          type: object
