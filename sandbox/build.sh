# Sourced by scripts/env, which sets $root. Each step runs again only when its inputs change.

fail() {
  echo "patchcsk_ros: $*" >&2
  exit 1
}

# once STEP INPUTS: runs the function STEP unless it has already succeeded on these inputs.
once() {
  local step=$1 inputs status
  inputs=$(cksum <<<"$root $2")
  [[ -f $home/$step.done && $(<"$home/$step.done") == "$inputs" ]] && return
  echo "patchcsk_ros: ${step//_/ }..." >&2
  rm -f "$home/$step.done"
  set +e
  (set -e; "$step") >"$home/$step.log" 2>&1 </dev/null
  status=$?
  set -e
  if ((status)); then
    tail -n 20 "$home/$step.log" >&2
    fail "could not ${step//_/ }; the whole output is in $home/$step.log"
  fi
  echo "$inputs" >"$home/$step.done"
}

# ROS's setup files read unset variables.
source_setup() {
  set +u
  source "$1"
  set -u
}

check_platform() {
  [[ $(uname -sm) == "Linux x86_64" ]] ||
    fail "the sandbox needs Linux on x86-64, and this is $(uname -sm). Install ROS 2 and source it."
  local tool
  for tool in c++ cmake make; do
    command -v "$tool" >/dev/null ||
      fail "the sandbox compiles message types and needs a C++ compiler, CMake and make, but" \
        "'$tool' is missing. On Debian or Ubuntu: sudo apt install build-essential cmake"
  done
}

find_python() {
  local candidate
  for candidate in python3 python3.12 python3.11 python3.10; do
    "$candidate" - 2>/dev/null <<'PYTHON' && return
import ensurepip, os, sys, sysconfig
assert (3, 10) <= sys.version_info[:2] <= (3, 12)
assert os.path.exists(sysconfig.get_path("include") + "/Python.h")
print(sys.executable)
PYTHON
  done
  fail "the sandbox needs Python 3.10, 3.11 or 3.12 with venv and headers." \
    "On Debian or Ubuntu: sudo apt install python3-venv python3-dev"
}

install_ros_wheels() {
  "$python" -m venv --clear "$home/venv"
  "$home/venv/bin/pip" install --no-deps -r "$root/sandbox/requirements.lock" \
    -r "$root/sandbox/$distro.lock"
  # The wheels' CMake files name the include folders of the machine that built them.
  local includes
  includes=$("$home/venv/bin/python" -c \
    'import numpy, sysconfig; print(sysconfig.get_path("include"), numpy.get_include(), sep=";")')
  sed -i -E "s|\"/opt/python/[^\"]*\"|\"$includes\"|" "$home"/venv/share/*/cmake/*_pyExport.cmake
}

# PyPI's cv_bridge is ROS 1's. It assigns the pixels as bytes, which a ROS 2 message checks one by
# one, at 70 ms a frame. ROS 2's own appends them, as this one does afterwards.
port_cv_bridge() {
  sed -i -E 's/(img_msg\.data) = (.*)\.tostring\(\)$/\1.frombytes(\2.tobytes())/' \
    "$home"/venv/lib/python*/site-packages/cv_bridge/core.py
}

generate_messages() {
  rm -rf "$home/messages"
  mkdir -p "$home/messages"
  cd "$home/messages"
  local folder name needs
  for folder in "$root"/patchcsk_ros/io/interfaces/*; do
    name=${folder##*/} needs=sensor_msgs
    [[ $name != ultralytics_ros ]] || needs+=" vision_msgs"
    mkdir -p "src/$name/msg"
    cp "$folder"/*.msg "src/$name/msg/"
    cp "$root"/sandbox/interface_package/* "src/$name/"
    sed -i "s/@NAME@/$name/; s/@NEEDS@/$needs/; s/@AFTER@/${needs##* }/" "src/$name"/*.{txt,xml}
  done
  colcon build --base-paths src --merge-install --cmake-args -DBUILD_TESTING=OFF \
    -DCMAKE_BUILD_TYPE=Release "-DPython3_EXECUTABLE=$home/venv/bin/python"
}

install_test_tools() {
  python3 -m venv --clear --system-site-packages "$home/venv"
  "$home/venv/bin/python" -m pip install -r "$root/sandbox/tools.txt"
}

build_the_package() {
  rm -rf "$home/workspace"
  mkdir "$home/workspace"
  cd "$home/workspace"
  python -m colcon build --symlink-install --base-paths "$root" --packages-select patchcsk_ros
}

enter_sandbox() {
  check_platform
  python=$(find_python)
  local inputs
  inputs=$python$(cat "$root/sandbox/requirements.lock" "$root/sandbox/$distro.lock")
  once install_ros_wheels "$inputs"
  once port_cv_bridge "$(stat -c %y "$home/install_ros_wheels.done")"
  export PATH=$home/venv/bin:$PATH
  export AMENT_PREFIX_PATH=$home/venv CMAKE_PREFIX_PATH=$home/venv
  export RMW_IMPLEMENTATION=rmw_fastrtps_cpp
  [[ $distro == jazzy ]] || export ROS_DISTRO=$distro # the nodes name their DDS profile by it
  unset _ROS_WHEELS_BOOTSTRAP_COMPLETE # the wheels set their library path only while it is unset
  once generate_messages \
    "$inputs$(cat "$root"/sandbox/interface_package/* "$root"/patchcsk_ros/io/interfaces/*/*)"
  source_setup "$home/messages/install/local_setup.bash"
}

enter_sourced_ros() {
  python3 -c 'import Cython, cv_bridge, rclpy, vision_msgs' 2>/dev/null ||
    fail "ROS 2 $ROS_DISTRO is sourced, but python3 lacks Cython, rclpy, cv_bridge or vision_msgs." \
      "Run: rosdep install --from-paths $root --ignore-src"
  once install_test_tools "$(cat "$root/sandbox/tools.txt")"
  export PATH=$home/venv/bin:$PATH
}

install_libraries_only() {
  "$python" -m venv --clear "$home/venv"
  "$home/venv/bin/pip" install --no-deps -r "$root/sandbox/requirements.lock"
}

build_the_kernels() {
  cd "$root"
  python setup.py build_ext --inplace --build-lib "$home/build" --build-temp "$home/build"
}

# once_for_kernels STEP INPUTS: as once, and again if the kernels have changed or are not built.
# They are built into the source tree, where they can be deleted.
once_for_kernels() {
  local tracking=$root/patchcsk_ros/tracking suffix
  suffix=$(python -c 'import sysconfig; print(sysconfig.get_config_var("EXT_SUFFIX"))')
  [[ -f $tracking/kernels/_baseline$suffix && -f $tracking/_step$suffix ]] || rm -f "$home/$1.done"
  once "$1" "$2$(cd "$tracking" && cat "$root/setup.py" "$home"/install_*.done kernels/*.{pxi,h} \
    $(find . -name '*.py' | sort))"
}

lock_home() {
  home=$root/.sandbox/$1
  mkdir -p "$home"
  exec 9>"$home/lock"
  flock 9 # two terminals may start at once
}

enter_without_ros() {
  lock_home without-ros
  python=$(find_python)
  export PYTHONPATH=$root PATH=$home/venv/bin:$PATH
  once install_libraries_only "$python$(cat "$root/sandbox/requirements.lock")"
  once_for_kernels build_the_kernels ""
  exec 9>&-
}

enter_environment() {
  distro=${PATCHCSK_WHEELS:-jazzy}
  [[ $distro == jazzy || $distro == kilted ]] || fail "PATCHCSK_WHEELS must be jazzy or kilted"
  lock_home "${ROS_DISTRO:-wheels${PATCHCSK_WHEELS:+-$distro}}"
  if [[ -n ${ROS_DISTRO:-} ]]; then enter_sourced_ros; else enter_sandbox; fi
  once_for_kernels build_the_package "$(cd "$root" && cat setup.cfg package.xml && ls launch/*.py config)"
  source_setup "$home/workspace/install/local_setup.bash"
  exec 9>&-
}
