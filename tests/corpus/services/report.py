import os
import subprocess
import time

subprocess.run(["python3", "billing.py"])
time.sleep(0.6)
print(os.environ["REPORT_TO"])
