from trees import bundles_in, write

FILES = {"a.sh": "true\n", "b": "#!/usr/bin/env bash\ntrue\n", "c.sh": "#!/usr/bin/python3\n", "notes.txt": "true\n"}


def test_scripts_are_not_searched_for(tmp_path):
    assert bundles_in(write(tmp_path, FILES)) == {}


def test_named_shell_scripts_are_bundles(tmp_path):
    found = bundles_in(write(tmp_path, FILES), *FILES)
    assert {name: (bundle.format, bundle.hooks[0].code.text) for name, bundle in found.items()} == {
        name: ("shell", FILES[name]) for name in ("a.sh", "b")
    }
