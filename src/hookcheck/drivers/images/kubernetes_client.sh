# Installs the wheels in /run/downloads. They are pure Python, and the system has PyYAML.
site=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
mkdir -p "$site"
for wheel in /run/downloads/*.whl; do
    python3 -m zipfile -e "$wheel" "$site"
done

# Otherwise every task compiles the client again.
python3 -m compileall -q "$site"
python3 -Bc 'import jsonpatch, kubernetes.dynamic, yaml'
