"""The variables that Ansible and the platforms set. The lists serve to tell misspellings, so they need not be full."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FACTS = _names("""
    all_ipv4_addresses all_ipv6_addresses apparmor architecture bios_date bios_vendor bios_version board_name
    board_serial board_vendor board_version chassis_serial chassis_vendor chassis_version cmdline date_time default_ipv4
    default_ipv6 device_links devices distribution distribution_file_parsed distribution_file_path
    distribution_file_variety distribution_major_version distribution_minor_version distribution_release
    distribution_version dns domain effective_group_id effective_user_id env fips form_factor fqdn hostname hostnqn
    interfaces is_chroot iscsi_iqn kernel kernel_version loadavg local locally_reachable_ips lsb lvm machine machine_id
    memfree_mb memory_mb memtotal_mb mounts nodename os_family packages pkg_mgr proc_cmdline processor processor_cores
    processor_count processor_nproc processor_threads_per_core processor_vcpus product_name product_serial product_uuid
    product_version python python_version real_group_id real_user_id selinux selinux_python_present service_mgr services
    swapfree_mb swaptotal_mb system system_capabilities system_vendor systemd uptime_seconds user_dir user_gecos
    user_gid user_id user_shell user_uid userspace_architecture userspace_bits virtualization_role
    virtualization_tech_guest virtualization_tech_host virtualization_type
""")
_ROUTE = _names("address alias broadcast gateway interface macaddress mtu netmask network prefix scope type")
FACT_KEYS = {
    "default_ipv4": _ROUTE,
    "default_ipv6": _ROUTE,
    "lsb": _names("codename description id major_release release"),
    "date_time": _names("date day epoch epoch_int hour iso8601 iso8601_basic minute month second time weekday year"),
    "selinux": _names("config_mode mode policyvers status type"),
}
_PREFIXED = _names("""
    become become_exe become_flags become_method become_pass become_password become_user check_mode collection_name
    config_file connection dependent_role_names diff_mode facts failed_result failed_task forks host index_var
    inventory_sources limit loop loop_var managed parent_role_names parent_role_paths password play_batch play_hosts
    play_hosts_all play_name play_role_names playbook_python port private_key_file python_interpreter remote_tmp
    role_name role_names run_tags search_path shell_executable shell_type skip_tags ssh_args ssh_common_args
    ssh_extra_args ssh_host ssh_pass ssh_password ssh_port ssh_private_key_file ssh_user sudo_pass user verbosity
    version
""")
ANSIBLE = _names("""
    discovered_interpreter_python environment gather_subset getent_group getent_passwd getent_shadow group_names groups
    hostvars inventory_dir inventory_file inventory_hostname inventory_hostname_short item module_setup omit packages
    play_hosts playbook_dir role_name role_names role_path role_uuid services template_destpath template_fullpath
    template_host template_mtime template_path template_run_date template_uid vars
""") | {f"ansible_{name}" for name in FACTS | _PREFIXED}
OPEN_PREFIXES = ("ansible_", "getent_", "facter_", "ohai_", "ec2_")  # Modules and plugins add names to these.

# By format. ansible-kubeadm's are its documented settings, the defaults of its roles and the facts that it sets.
PLATFORMS = {
    "kubeadm": _names("""
        _apiserver_proxy_haproxy_version _cluster_config_diff _cluster_config_final _cluster_config_orig
        _config_upgrade_reasons _control_plane _current_cp_version _etcd_metrics_bind_address _failure_reasons
        _in_cluster_kubeadm_config _in_cluster_kubelet_config _init_config _kube_apiserver_advertise_address
        _kube_controller_manager_bind_address _kube_pkg_installed _kube_scheduler_bind_address _kubeadm_version
        _kubelet_config_diff _kubelet_config_final _kubelet_node_ip _target_kube_version _target_kubeadm_version
        _upgrade_reasons action_reasons_review_skip apiserver_manifest apiserver_proxy_apiserver_port
        apiserver_proxy_port apiserver_proxy_stack_dir apiserver_proxy_use_docker bootstrap_tokens ca_info
        cert_encryption_key cluster_config control_plane_endpoint control_plane_packages cp_health_check_bypass cp_node
        current_nodes default_kube_version delete_local_data drain_force drain_node enable_kubeadm_patches
        force_apt_update init_config kube_apiserver_advertise_cidr kube_control_plane_cidr
        kube_controller_manager_bind_cidr kube_cp_group kube_scheduler_bind_cidr kube_version kube_worker_group
        kubeadm_config_yaml kubeadm_extra_patches kubeadm_hook_list kubeadm_hooks_dir kubeadm_ignore_preflight_errors
        kubeadm_node_join kubeadm_packages kubeadm_patch_dir kubeadm_patch_dir_group kubeadm_patch_dir_mode
        kubeadm_patch_dir_owner kubeadm_patch_group kubeadm_patch_mode kubeadm_patch_owner kubeadm_pkgs
        kubeadm_plugins_dir kubeadm_version kubeconfig_admin kubectl_version kubelet_config kubelet_config_path
        kubelet_node_cidr kubelet_node_ip_cidr kubelet_version kubeproxy_config node_packages node_pkgs
        pause_after_drain_and_node_upgrade pause_before_drain pause_before_upgrade reboot_node repo_refresh_time
        sensitive_debug upgrade_cp_serial upgrade_worker_serial valid_bootstrap_tokens
    """)
}

RESULT_KEYS = _names("""
    ansible_facts ansible_job_id ansible_loop_var attempts changed deprecations diff exception failed failed_when_result
    false_condition finished invocation item module_stderr module_stdout msg results results_file skip_reason skipped
    skipped_reason started unreachable warnings
""")
_COMMAND = _names("cmd delta end rc start stderr stderr_lines stdout stdout_lines")
MODULE_KEYS = {
    **dict.fromkeys(("command", "shell", "raw", "script"), _COMMAND),
    "stat": _names("stat"),
    "slurp": _names("content encoding source"),
    "find": _names("examined files matched skipped_paths"),
}
USUAL_KEYS = _names("checksum content dest json path status stderr stderr_lines stdout stdout_lines")
STAT_KEYS = _names("""
    atime attr_flags attributes block_size blocks charset checksum ctime dev device_type executable exists gid gr_name
    inode isblk ischr isdir isfifo isgid islnk isreg issock isuid lnk_source lnk_target mimetype mode mtime nlink path
    pw_name readable rgrp roth rusr size uid version wgrp woth writeable wusr xgrp xoth xusr
""")
