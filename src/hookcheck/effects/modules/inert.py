"""Modules that are known to do nothing that a rule is about, unless they are given a value that differs on each run."""

from hookcheck.effects.modules.arguments import state, text, volatility
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import ModuleCall, ModuleGrammar, Outcome

_CONTROLLER = """
add_host assert async_status debug fact_diff fail fetch group_by meta pause ping set_stats update_fact validate
validate_argument_spec wait_for wait_for_connection mail slack
"""
_READERS = """
find gather_facts getent setup slurp stat read_csv facter ohai lldp get_certificate
listen_ports_facts mount_facts package_facts service_facts zfs_facts zpool_facts rhel_facts
btrfs_info firewalld_info pip_package_info python_requirements_info systemd_info git_config_info
docker_container_info docker_host_info docker_image_facts docker_image_info docker_network_info docker_node_info
docker_swarm_info docker_swarm_service_info docker_volume_info docker_stack_info current_container_facts
podman_container_info podman_image_info helm_info helm_plugin_info helm_template
k8s_cluster_info k8s_facts k8s_info k8s_log
openssl_certificate_info openssl_csr_info openssl_privatekey_info openssl_publickey_info x509_certificate_info
"""
_PACKAGE_SOURCES = """
apt_key apt_repository copr deb822_repository debconf dnf_config_manager dnf_versionlock dpkg_divert dpkg_selections
redhat_subscription rhsm_release rhsm_repository rpm_key yum_repository yum_versionlock zypper_repository
helm_plugin helm_pull helm_repository helm_registry_auth
"""
_SETTINGS = """
alternatives authorized_key cronvar crypttab git_config hostname java_cert java_keystore kernel_blacklist known_hosts
locale_gen logrotate modprobe pam_limits pamd seboolean sefcontext selinux selinux_permissive selogin seport
ssh_config sudoers timezone
"""
_INSIDE_CONTAINERS = """
docker_compose docker_compose_v2 docker_compose_v2_pull docker_container_copy_into docker_container_exec
docker_image docker_image_build docker_image_load docker_image_pull docker_image_push docker_image_remove
docker_image_tag docker_login docker_plugin docker_prune docker_stack podman_image podman_login k8s_cp k8s_exec
"""
_DOCKER_OBJECTS = "docker_network docker_secret docker_swarm_service docker_volume"


def _nothing(call: ModuleCall) -> tuple[Outcome, ...]:
    return ()


def _setting(call: ModuleCall) -> tuple[Outcome, ...]:
    if state(call) == "absent" or not (hazard := volatility(call.args)):
        return ()
    return (Change(Verb.CHANGE, Resource.OBJECT, f"{call.name}/{text(call, 'name', 'user')}", hazard=hazard),)


GRAMMARS: dict[str, ModuleGrammar] = {
    **dict.fromkeys((_CONTROLLER + _READERS + _PACKAGE_SOURCES + _INSIDE_CONTAINERS).split(), _nothing),
    **dict.fromkeys((_SETTINGS + _DOCKER_OBJECTS).split(), _setting),
}
