import subprocess


def test_program():
    subprocess.run("./my_program", check=True)
