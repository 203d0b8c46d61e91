apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hookcheck-guard
spec:
  failurePolicy: Fail
  matchConstraints:
    # Workloads too, so that the hook itself is refused, and does not wait for a Pod that never comes.
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [pods, pods/ephemeralcontainers, replicationcontrollers, persistentvolumes]
      - apiGroups: [apps, batch]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [daemonsets, deployments, replicasets, statefulsets, jobs, cronjobs]
  matchConditions:
    - name: changes-the-spec
      expression: oldObject == null || object.spec != oldObject.spec
    # Mirrors of static Pods, the Pods of DaemonSets that were admitted or built in, and the binding of volumes.
    - name: not-the-cluster-itself
      expression: >-
        !request.userInfo.username.startsWith('system:node:') && !(request.userInfo.username in [
        'system:serviceaccount:kube-system:daemon-set-controller',
        'system:serviceaccount:kube-system:persistent-volume-binder'])
    # No Pod can mount the directory above such a volume, so none can put a link in its place.
    - name: not-the-volume-of-a-claim
      expression: >-
        request.kind.kind != 'PersistentVolume' || !has(object.spec.hostPath)
        || !object.spec.hostPath.path.matches('^/var/lib/hookcheck-volumes/pvc-[0-9a-f-]{36}$')
  variables:
    - name: pod
      expression: >-
        request.kind.kind in ['Pod', 'PersistentVolume'] ? object.spec
        : request.kind.kind == 'CronJob' ? object.spec.jobTemplate.spec.template.spec
        : object.spec.template.spec
    - name: containers
      expression: >-
        variables.pod.?containers.orValue([]) + variables.pod.?initContainers.orValue([])
        + variables.pod.?ephemeralContainers.orValue([])
  validations:
    - expression: variables.containers.all(c, !c.?securityContext.?privileged.orValue(false))
      message: a privileged container needs --hookcheck-allow-privileged
    # Every container has NET_BIND_SERVICE unless it drops it, and CoreDNS adds it back.
    - expression: >-
        variables.containers.all(c,
        c.?securityContext.?capabilities.?add.orValue([]).all(name, name == 'NET_BIND_SERVICE'))
      message: an added capability needs --hookcheck-allow-privileged
    - expression: >-
        !variables.pod.?hostPID.orValue(false) && !variables.pod.?hostIPC.orValue(false)
        && !variables.pod.?hostNetwork.orValue(false)
      message: hostPID, hostIPC or hostNetwork needs --hookcheck-allow-privileged
    - expression: >-
        variables.pod.?volumes.orValue([]).all(volume, !has(volume.hostPath))
        && !has(variables.pod.hostPath) && !has(variables.pod.local)
      message: a hostPath or local volume needs --hookcheck-allow-privileged
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hookcheck-guard
spec:
  policyName: hookcheck-guard
  validationActions: [Deny]
