name: CI

on:
  push:
    branches: [main]
  pull_request:

jobs:
  sandbox:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.12
      - run: .ci/run

  ros:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted, lyrical]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/patchcsk_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install --yes python3-pip
          rosdep update --rosdistro ${{ matrix.distro }}
          rosdep install --from-paths src --ignore-src --yes --rosdistro ${{ matrix.distro }}
      - name: Build
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon build
      - name: Run every node and launch file with only what rosdep installs
        run: |
          source install/setup.bash
          python3 -m pytest src/patchcsk_ros/test/ros/test_{workspace,launch}.py
      - name: Test
        run: |
          PIP_BREAK_SYSTEM_PACKAGES=1 pip install av mcap rosbags
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
