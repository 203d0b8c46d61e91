# Installs Ansible from /run/downloads. It is pure Python, and Debian's packages supply what it imports.
site=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
mkdir -p "$site" /run/core
cd /run/downloads

# Standard input is ansible_bytecode.py. Only a Python that has the variable loads it.
cat > "$site/hookcheck_bytecode.py"
echo 'import os; os.environ.get("HOOKCHECK_BYTECODE") and __import__("hookcheck_bytecode").install()' \
    > "$site/hookcheck_bytecode.pth"

tar -xzf ansible-core --no-same-owner -C /run/core --strip-components=1 --exclude='*/test/integration'
cp -R /run/core/lib/ansible "$site"
cp -L /run/core/bin/* /usr/local/bin
rm /usr/local/bin/ansible-test
sed -i '1s|.*|#!/usr/bin/python3|' /usr/local/bin/ansible*

python3 -m zipfile -e resolvelib "$site"

# Tests and documentation are more than half of the collections' files.
tar -xzf ansible --no-same-owner -C "$site" --strip-components=1 --wildcards --no-wildcards-match-slash \
    --exclude='*/ansible_collections/*/*/tests' --exclude='*/ansible_collections/*/*/docs' \
    --exclude='*/ansible_collections/*/*/changelogs' '*/ansible_collections'

# Otherwise every node compiles Ansible again. Its collection loader reads only source, so collections gain nothing.
python3 -m compileall -q "$site/ansible" "$site/resolvelib" "$site/hookcheck_bytecode.py"
