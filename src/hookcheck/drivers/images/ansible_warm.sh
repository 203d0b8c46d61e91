# Has the installed Ansible work out what is the same in every run. Standard input is ansible_warm.py.
site=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cat > "$site/hookcheck_warm.py"
python3 -m compileall -q "$site/hookcheck_warm.py"
HOME=/run/home ANSIBLE_LOCAL_TEMP=/run/home/tmp python3 -B "$site/hookcheck_warm.py"

# Only an ansible-playbook that has the variable loads it.
wanted='os.environ.get("HOOKCHECK_WARM") and sys.argv[:1] == ["/usr/local/bin/ansible-playbook"]'
echo "import os, sys; $wanted and __import__('hookcheck_warm').install()" > "$site/hookcheck_warm.pth"
